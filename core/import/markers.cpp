#include "core/import/markers.h"

#include "core/import/importer.h"
#include "core/io/textscanner.h"

#include <fmt/format.h>

#include <cmath>

// atrace's forms, of which all but `E` go on after `|pid|`:
//
//     B name    E                      a slice of the thread
//     S name|id    F name|id           an asynchronous slice
//     G track|name|id    H track|id    the same, on a named track
//     I name    N track|name           instants
//     C name|value                     a counter
namespace corelane {
namespace {

std::string_view takeUntilBar(std::string_view &text)
{
    const std::string_view field = text.substr(0, text.find('|'));
    text.remove_prefix(std::min(field.size() + 1, text.size()));
    return field;
}

/// A name may hold bars, and Chrome adds fields after the number, so it is the first field that is a number.
std::pair<std::string_view, std::string_view> nameAndNumber(std::string_view text)
{
    std::string_view rest = text;
    for (takeUntilBar(rest); !rest.empty();) {
        const std::size_t nameSize = text.size() - rest.size() - 1;
        if (const std::string_view field = takeUntilBar(rest); TextScanner::whole<double>(field))
            return {text.substr(0, nameSize), field};
    }
    const std::string_view name = takeUntilBar(text);
    return {name, takeUntilBar(text)};
}

void applyAsynchronousMarker(SliceBuilder &slices, Time time, char kind, TargetId pid, std::string_view text)
{
    const bool namesTrack = kind != 'S' && kind != 'F';
    std::string_view track = namesTrack ? takeUntilBar(text) : std::string_view();
    auto [name, id] = nameAndNumber(text);
    if (kind == 'H' && id.empty())
        std::swap(name, id);
    track = namesTrack ? track : name;
    const SliceChannel channel =
        slices.channelOf({.name = std::string(track), .process = pid, .kind = SliceKind::Asynchronous});
    const std::string group = fmt::format("{}|{}|{}", pid, track, id);
    if (kind == 'N')
        slices.instant(channel, time, {.name = text});
    else if (kind == 'S' || kind == 'G')
        slices.begin(channel, time, {.name = name, .group = group});
    else
        slices.end(channel, time, {.group = group});
}

/// atrace notes the other clocks once, so that its trace can be laid beside Chrome's.
void applyClockMarker(Importer &importer, Time time, TextScanner scanner)
{
    double value = 0;
    const bool isRealtime = scanner.skip("realtime_ts=");
    if (!(isRealtime || scanner.skip("parent_ts=")) || !scanner.number(value))
        return;
    const double nanoseconds = value * (isRealtime ? 1e6 : 1e9);
    if (nanoseconds > 0 && nanoseconds < double(limits::time))
        importer.clocks.push_back(
            {isRealtime ? SystemClock::Realtime : SystemClock::Monotonic, time, std::llround(nanoseconds)});
}

} // namespace

void applyMarker(Importer &importer, Time time, std::int64_t cpu, ThreadIndex thread, std::string_view text)
{
    SliceBuilder &slices = importer.slices;
    if (text.ends_with('\n'))
        text.remove_suffix(1);
    TextScanner scanner(text);
    if (scanner.skip("trace_event_clock_sync: ")) {
        applyClockMarker(importer, time, scanner);
        return;
    }
    TargetId pid = 0;
    const std::string_view letter = scanner.take(1);
    const char kind = scanner.skip("|") && scanner.integer(pid) && scanner.skip("|") ? letter.front() : '\0';
    const auto channel = [&] { return importer.kernel.channelFor(thread, cpu); };
    double value = 0;
    if (text == "E" || text.starts_with("E|")) {
        slices.end(channel(), time);
    } else if (kind == 'B') {
        importer.threads.setPid(thread, pid, InfoSource::Hint);
        slices.begin(channel(), time, {scanner.rest()});
    } else if (kind == 'S' || kind == 'F' || kind == 'G' || kind == 'H' || kind == 'N') {
        applyAsynchronousMarker(slices, time, kind, pid, scanner.rest());
    } else if (const auto [name, number] = nameAndNumber(scanner.rest());
               kind == 'C' && TextScanner(number).number(value)) {
        slices.count(slices.counterOf({.name = std::string(name), .process = pid}), time, value);
    } else {
        slices.instant(channel(), time, {kind == 'I' ? scanner.rest() : text, "marker"});
    }
}

} // namespace corelane
