#pragma once

#include "core/formats/perf/events.h"

// The text of `perf script`. A head starts each record, and the frames of its stack may follow, one to a line:
//
//     apply worker 7459/7591 [004]  538.064659:    1001001 cpu-clock:u:
//             55d0c0a01100 compare+0x10 (/opt/sorter)
namespace corelane::perf {

struct ScriptHead {
    std::string_view threadName;
    /// Its pid is -1 unless the line has one.
    Origin origin;
    std::optional<std::int64_t> period;
    /// Without the last colon. For a record that is no sample it starts with "PERF_RECORD_".
    std::string_view event;
    /// A tracepoint's fields, or the one frame of a sample that has no stack.
    std::string_view rest;
};

struct ScriptFrame {
    std::uint64_t address = 0;
    /// Without its offset. These two are empty where perf knew none.
    std::string_view function;
    std::string_view path;
    /// It was inlined into the frame on the next line.
    bool isInlined = false;
};

[[nodiscard]] std::optional<ScriptHead> parseScriptHead(std::string_view line);
[[nodiscard]] std::optional<ScriptFrame> parseScriptFrame(std::string_view line);

} // namespace corelane::perf
