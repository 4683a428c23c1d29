#pragma once

#include "core/io/childprocess.h"
#include "core/record/request.h"

#include <atomic>
#include <future>
#include <thread>

namespace corelane {

/// A perf.data that was written.
struct Recording {
    std::filesystem::path path;
    std::int64_t bytes = 0;
    /// How a command ended by itself. Unset if it was stopped, and for a target that was running already.
    std::optional<Ending> commandEnding;
    /// The last that the command wrote to stderr, if it `keepsErrors`.
    std::string commandErrors;
    /// Why the recording stops short, with the fix. Empty for a whole one.
    std::string failure;
    /// What the analysis will lack.
    std::vector<std::string> notes;
};

/// Drives perf, one recording at a time. Only the destructor waits: it stops the recording and lets perf finish.
class Recorder {
public:
    /// The future holds an `Error`, whose text includes the fix, if no recording came of it; the output is then as
    /// it was. Throws `Error`, and changes nothing, while another recording runs.
    [[nodiscard]] std::future<Recording> start(RecordRequest request);
    /// Ends the recording, and a command with it. Does nothing if none runs.
    void stop() { m_worker.request_stop(); }

    [[nodiscard]] bool isRecording() const { return m_isRecording; }
    /// The size of the current recording: 0 until perf has attached.
    [[nodiscard]] std::int64_t bytesWritten() const { return m_bytesWritten; }

private:
    std::atomic<bool> m_isRecording = false;
    std::atomic<std::int64_t> m_bytesWritten = 0;
    // Last, so that it is joined before the others go.
    std::jthread m_worker;
};

} // namespace corelane
