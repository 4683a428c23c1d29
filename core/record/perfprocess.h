#pragma once

#include "core/io/childprocess.h"
#include "core/record/perfcommand.h"

namespace corelane {

/// One `perf record`, from its start to its end. If Corelane is killed, perf ends too, and leaves OUTPUT.unfinished-N.
class PerfProcess {
public:
    PerfProcess(const RecordRequest &request, const PerfCommand &command);

    /// Returns once perf records, or false if it has ended instead.
    [[nodiscard]] bool waitUntilAttached();
    [[nodiscard]] int pid() const { return m_process.pid(); }
    [[nodiscard]] bool hasEnded() { return m_process.ending().has_value(); }
    /// Stops the recording, and waits until perf has completed the file.
    Ending finish();
    /// All that it wrote to stderr.
    [[nodiscard]] std::string errors() const;

private:
    Channel m_control;
    Descriptor m_errors;
    ChildProcess m_process;
};

/// Starts perf with the features of `command` that it and the kernel accept, and updates `command` to match. Throws
/// `Error` if it cannot record at all.
[[nodiscard]] std::unique_ptr<PerfProcess> attachPerf(const RecordRequest &request, PerfCommand &command);

} // namespace corelane
