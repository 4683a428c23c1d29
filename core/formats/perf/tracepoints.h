#pragma once

#include "core/import/argumentwriter.h"
#include "core/import/kernelevent.h"
#include "core/io/cursor.h"

#include <map>

namespace corelane::perf {

/// Where a field lies in a tracepoint's raw data. Reading it throws `Overrun` if it is missing there.
struct TracepointField {
    std::string name;
    std::uint64_t offset = UINT64_MAX;
    std::uint64_t size = 0;
    /// It holds only the place and length of its text.
    bool isIndirect = false;
    bool isText = false;
    bool isArray = false;
    bool isSigned = false;

    [[nodiscard]] std::int64_t numberIn(Cursor raw) const;
    [[nodiscard]] std::string_view textIn(Cursor raw) const;
};

/// A tracepoint as the recording kernel laid it out.
class Tracepoint {
public:
    Tracepoint(std::string name, std::vector<TracepointField> fields);

    /// All but the time, the cpu and the head. The event refers to `raw` and `scratch`. Throws `Overrun`.
    [[nodiscard]] KernelEvent decode(Cursor raw, ArgumentWriter &scratch) const;

private:
    [[nodiscard]] TracepointField field(std::string_view name) const;

    std::string m_name;
    std::vector<TracepointField> m_fields;
    // Those of switches and wakes, which are too many for a search each time.
    TracepointField m_flags;
    TracepointField m_targetTid;
    TracepointField m_targetName;
    TracepointField m_sourceTid;
    TracepointField m_sourceName;
    TracepointField m_state;
};

/// By ID, from the tracing data of a recording. Throws `Overrun` if that is damaged.
[[nodiscard]] std::map<std::uint64_t, Tracepoint> readTracepoints(std::string_view tracingData);

} // namespace corelane::perf
