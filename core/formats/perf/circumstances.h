#pragma once

#include "core/formats/perf/container.h"
#include "core/io/recordinginfo.h"
#include "core/trace/trace.h"

#include <set>

namespace corelane::perf {

/// What a recording tells of how it was made: in perf's header, and in the attachment of `corelane record`.
class Circumstances {
public:
    /// Throws `Overrun` for a damaged one.
    void readFeature(Feature feature, Cursor content);
    void readAttachment(Attachments &attachments, const Job &job) { m_info = readRecordingInfo(attachments, job); }
    /// From `time` on, the pid is another process or runs another program.
    void noteNewProgram(TargetId pid, Time time);

    /// Unset unless `corelane record` made it.
    [[nodiscard]] const std::optional<RecordingInfo> &info() const { return m_info; }
    /// Sets `availableCores` and the command lines.
    void describe(Trace &trace) const;

private:
    void readPerfArguments(Cursor content);
    [[nodiscard]] std::size_t availableCores(const Trace &trace) const;

    std::optional<RecordingInfo> m_info;
    std::size_t m_onlineCpus = 0;
    /// Those of `perf record -C`.
    std::set<std::int64_t> m_chosenCpus;
    std::map<TargetId, Time> m_newestPrograms;
};

} // namespace corelane::perf
