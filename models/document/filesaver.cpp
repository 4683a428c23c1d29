#include "models/document/filesaver.h"

#include "core/output/overwrite.h"
#include "models/base/qtext.h"
#include "models/document/session.h"

namespace corelane {

std::function<void(const std::filesystem::path &)> FileSaver::overwriteGuard() const
{
    return [traces = std::array{m_session.query().trace, m_session.against() ? m_session.against()->trace : nullptr}](
               const std::filesystem::path &output) {
        for (const std::shared_ptr<const Trace> &trace : traces) {
            if (trace)
                refuseToOverwrite(*trace, output);
        }
    };
}

void FileSaver::save(const std::filesystem::path &file, std::function<void(const Job &)> write)
{
    const auto idle = std::ranges::find_if_not(m_saves, &LatestJob::isRunning);
    LatestJob *saving = idle == m_saves.end() ? nullptr : &*idle;
    if (!saving) {
        saving = &m_saves.emplace_back();
        m_session.watch(*saving);
    }
    const auto guardedWrite = [file, write = std::move(write), guard = overwriteGuard()](const Job &job) {
        guard(file);
        write(job);
        return toQString(file.string());
    };
    saving->start(guardedWrite, [this](const QString &name) { Q_EMIT m_session.saved(name); });
}

} // namespace corelane
