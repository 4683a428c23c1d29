// How a `Session` writes the files that the user asks for.
#include "models/document/session.h"

#include "core/output/overwrite.h"
#include "models/base/qtext.h"

namespace corelane {

std::function<void(const std::filesystem::path &)> Session::overwriteGuard() const
{
    return [traces = std::array{m_query.trace, m_against ? m_against->trace : nullptr}](
               const std::filesystem::path &output) {
        for (const std::shared_ptr<const Trace> &trace : traces) {
            if (trace)
                refuseToOverwrite(*trace, output);
        }
    };
}

void Session::save(const std::filesystem::path &file, std::function<void(const Job &)> write)
{
    const auto idle = std::ranges::find_if_not(m_saves, &LatestJob::isRunning);
    LatestJob *saving = idle == m_saves.end() ? nullptr : &*idle;
    if (!saving) {
        saving = &m_saves.emplace_back();
        watch(*saving);
        connect(saving, &LatestJob::failed, this, &Session::problemMet);
    }
    const auto guardedWrite = [file, write = std::move(write), guard = overwriteGuard()](const Job &job) {
        guard(file);
        write(job);
        return toQString(file.string());
    };
    saving->start(guardedWrite, [this](const QString &name) { Q_EMIT saved(name); });
}

} // namespace corelane
