#pragma once

#include "models/base/latestjob.h"

#include <filesystem>
#include <list>

namespace corelane {

class Session;

/// Writes the files that the user asks for, and never over an open input.
class FileSaver {
public:
    explicit FileSaver(Session &session) : m_session(session) {}

    /// A check, for any thread, that throws `UsageError` if writing a file would replace one of the open inputs.
    [[nodiscard]] std::function<void(const std::filesystem::path &)> overwriteGuard() const;
    /// Runs `write` on a worker, unless `file` is an input. Neither a later save nor closing the trace stops it.
    void save(const std::filesystem::path &file, std::function<void(const Job &)> write);

    [[nodiscard]] bool isBusy() const { return std::ranges::any_of(m_saves, &LatestJob::isRunning); }
    void cancel() { std::ranges::for_each(m_saves, &LatestJob::cancel); }

private:
    Session &m_session;
    std::list<LatestJob> m_saves;
};

} // namespace corelane
