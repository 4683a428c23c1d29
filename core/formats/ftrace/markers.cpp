#include "core/formats/ftrace/markers.h"

#include "core/io/textscanner.h"

namespace corelane::ftrace {
namespace {

/// `name|value`, perhaps with a category after it.
void applyCounterMarker(SliceBuilder &slices, Time time, TargetId pid, std::string_view text)
{
    const std::size_t bar = text.find('|');
    double value = 0;
    if (bar != std::string_view::npos && TextScanner(text.substr(bar + 1)).number(value))
        slices.count(slices.counter(pid, text.substr(0, bar)), time, value);
}

} // namespace

void applyMarker(TraceBuilder &builder, Time time, ThreadIndex thread, std::string_view text)
{
    if (text.ends_with('\n'))
        text.remove_suffix(1);
    TextScanner scanner(text);
    TargetId pid = 0;
    if (scanner.skip("C|")) {
        if (scanner.integer(pid) && scanner.skip("|"))
            applyCounterMarker(builder.slices, time, pid, scanner.rest());
    } else if (thread == noThread) {
        return;
    } else if (text == "E" || text.starts_with("E|")) {
        builder.slices.end(builder.slices.channelOf(thread), time);
    } else if (scanner.skip("B|") && scanner.integer(pid) && scanner.skip("|")) {
        builder.threads.setPid(thread, pid, Credit::Hint);
        builder.slices.begin(builder.slices.channelOf(thread), time, scanner.rest());
    }
}

} // namespace corelane::ftrace
