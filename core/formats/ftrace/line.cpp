#include "core/formats/ftrace/line.h"

#include "core/formats/ftrace/eventbody.h"
#include "core/io/textscanner.h"

// The head of an event, as tracefs and trace-cmd print it, and as perf script does:
//
//     Render - 2 [x]-7591 ( 7459) [004] d..3  538.064659: sched_switch: ...
//        apply worker 7459/7591 [004]  538.064659: sched:sched_switch: ...
//
// A name can hold anything, so the fixed point is the first [cpu] that a time follows.
namespace corelane::ftrace {
namespace {

bool dropLast(std::string_view &text, char expected)
{
    if (!text.ends_with(expected))
        return false;
    text.remove_suffix(1);
    return true;
}

void dropTrailing(std::string_view &text, char padding)
{
    while (dropLast(text, padding)) {
    }
}

bool dropLastNumber(std::string_view &text, std::int64_t &value)
{
    std::size_t start = text.size();
    std::uint64_t sum = 0;
    for (std::uint64_t place = 1; start > 0 && isDigit(text[start - 1]); place *= 10)
        sum += place * std::uint64_t(text[--start] - '0');
    if (start == text.size() || text.size() - start > TextScanner::mostDigits)
        return false;
    value = std::int64_t(sum);
    text = text.substr(0, start);
    return true;
}

/// All that precedes `[cpu]`.
bool parseTask(std::string_view text, KernelEvent &event)
{
    TargetId pid = 0;
    TargetId tid = 0;
    dropTrailing(text, ' ');
    if (dropLast(text, ')')) {
        if (!dropLastNumber(text, pid))
            dropTrailing(text, '-');
        dropTrailing(text, ' ');
        if (!dropLast(text, '('))
            return false;
        dropTrailing(text, ' ');
    }
    if (!dropLastNumber(text, tid))
        return false;
    TextScanner padded(text);
    padded.skipSpaces();
    text = padded.rest();

    if (dropLast(text, '-')) {
        // perf prints a thread that has given up its tid as ":-1 -1" or ":-1 7459/-1".
        if (tid == 1 && text.starts_with(":-1 "))
            tid = -1;
    } else {
        if (dropLast(text, '/') && !dropLastNumber(text, pid))
            return false;
        if (!text.empty() && !text.ends_with(' '))
            return false;
        dropTrailing(text, ' ');
    }
    event.head = {text, tid};
    event.pid = pid;
    return true;
}

/// Seconds with up to nine decimals, and a colon.
bool parseTime(TextScanner &scanner, Time &time)
{
    static constexpr std::array<std::int64_t, 10> unitOfLastDigit{
        1'000'000'000, 100'000'000, 10'000'000, 1'000'000, 100'000, 10'000, 1'000, 100, 10, 1};
    TextScanner ahead = scanner;
    std::int64_t seconds = 0;
    std::int64_t fraction = 0;
    if (!ahead.digits(seconds) || !ahead.skip("."))
        return false;
    const std::size_t before = ahead.rest().size();
    if (!ahead.digits(fraction))
        return false;
    const std::size_t decimals = before - ahead.rest().size();
    if (decimals >= unitOfLastDigit.size() || !ahead.skip(":"))
        return false;
    // A time past the limit stays past it, for the importer to refuse.
    time = std::min(seconds, limits::time / unitOfLastDigit[0] + 1) * unitOfLastDigit[0]
        + fraction * unitOfLastDigit[decimals];
    scanner = ahead;
    return true;
}

/// From after the `[` to after the time.
bool parseCpuAndTime(TextScanner &scanner, KernelEvent &event)
{
    if (!scanner.digits(event.cpu) || !scanner.skip("]"))
        return false;
    scanner.skipSpaces();
    event.inInterrupt = false;
    if (parseTime(scanner, event.time))
        return true;
    constexpr std::size_t mostFlags = 16;
    event.setFlags(scanner.take(TextScanner(scanner.rest().substr(0, mostFlags)).word().size()));
    scanner.skipSpaces();
    return parseTime(scanner, event.time);
}

/// `CPU:0 [LOST 68 EVENTS]` or `CPU:0 [68 EVENTS DROPPED]`, either perhaps without the number.
bool parseGap(std::string_view text, KernelEvent &event)
{
    TextScanner scanner(text);
    scanner.skipSpaces();
    if (!scanner.skip("CPU:") || !scanner.digits(event.cpu) || !scanner.skip(" ["))
        return false;
    const bool saysLost = scanner.skip("LOST ");
    scanner.digits(event.number);
    scanner.skipSpaces();
    event.kind = KernelEvent::Kind::Gap;
    return scanner.skip(saysLost ? "EVENTS]" : "EVENTS DROPPED]");
}

} // namespace

// With its steps inlined, the text stays in registers and each literal becomes a comparison or two.
[[gnu::flatten]] bool parseLine(std::string_view text, KernelEvent &event)
{
    if (text.starts_with('#'))
        return false;
    // Far more than any name needs. It keeps the search linear in a long line of brackets.
    const std::string_view start = text.substr(0, 512);
    for (std::size_t at = start.find('['); at != std::string_view::npos; at = start.find('[', at + 1)) {
        TextScanner scanner(text.substr(at + 1));
        if (parseCpuAndTime(scanner, event) && parseTask(text.substr(0, at), event)) {
            parseEventBody(scanner.rest(), event);
            return true;
        }
    }
    return parseGap(text, event);
}

} // namespace corelane::ftrace
