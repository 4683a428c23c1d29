#include "core/formats/perf/scriptline.h"

#include "core/base/limits.h"
#include "core/io/textscanner.h"

namespace corelane::perf {
namespace {

std::string_view withoutBlanks(std::string_view text)
{
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string_view takeLastWord(std::string_view &text)
{
    const std::string_view word = text.substr(text.find_last_of(" \t") + 1);
    text = withoutBlanks(text.substr(0, text.size() - word.size()));
    return word;
}

/// "538.064659", with up to nine decimals.
std::optional<std::uint64_t> nanosecondsOf(std::string_view seconds)
{
    constexpr std::int64_t second = 1'000'000'000;
    TextScanner scanner(seconds);
    std::int64_t whole = 0;
    std::int64_t fraction = 0;
    if (!scanner.digits(whole) || !scanner.skip(".") || whole >= limits::time / second)
        return std::nullopt;
    std::size_t decimals = scanner.rest().size();
    if (decimals > 9 || !scanner.digits(fraction) || !scanner.rest().empty())
        return std::nullopt;
    for (; decimals < 9; ++decimals)
        fraction *= 10;
    return std::uint64_t(whole * second + fraction);
}

/// "NAME PID/TID [CPU] SECONDS", of which the pid and the CPU may be missing. A name can hold anything, so this reads
/// leftwards.
bool parseOrigin(std::string_view text, ScriptHead &head)
{
    const std::optional<std::uint64_t> time = nanosecondsOf(takeLastWord(text));
    if (!time)
        return false;
    head.origin = {.time = *time};
    std::string_view ids = takeLastWord(text);
    // `-F +misc` adds these flags.
    if (!ids.empty() && ids.find_first_not_of("KUHGgMESp") == std::string_view::npos)
        ids = takeLastWord(text);
    if (ids.starts_with('[') && ids.ends_with(']')) {
        const std::optional<std::int32_t> cpu = TextScanner::whole<std::int32_t>(ids.substr(1, ids.size() - 2));
        if (!cpu || *cpu >= std::int32_t(limits::cores))
            return false;
        if (*cpu >= 0)
            head.origin.cpu = std::uint32_t(*cpu);
        ids = takeLastWord(text);
    }
    TextScanner scanner(ids);
    if (!scanner.number(head.origin.tid))
        return false;
    if (scanner.skip("/")) {
        head.origin.pid = head.origin.tid;
        scanner.number(head.origin.tid);
    }
    head.threadName = text;
    return scanner.rest().empty();
}

/// Where the bracket opens that `text` ends by closing. A path may hold brackets too, as in "(/bin/a (deleted))".
std::size_t startOfLastBrackets(std::string_view text)
{
    int depth = 0;
    for (std::size_t at = text.ends_with(')') ? text.size() : 0; at-- > 0;) {
        depth += int(text[at] == ')') - int(text[at] == '(');
        if (depth == 0)
            return at;
    }
    return std::string_view::npos;
}

} // namespace

std::optional<ScriptHead> parseScriptHead(std::string_view line)
{
    // Far more than any name needs. It keeps the search linear in a long line of colons.
    const std::string_view start = line.starts_with('#') ? "" : line.substr(0, 256);
    for (std::size_t colon = start.find(':', 1); colon != std::string_view::npos; colon = start.find(':', colon + 1)) {
        ScriptHead head;
        if (!isDigit(line[colon - 1]) || !parseOrigin(line.substr(0, colon), head))
            continue;
        TextScanner scanner(withoutBlanks(line.substr(colon + 1)));
        if (TextScanner ahead = scanner; ahead.digits(head.period.emplace()) && ahead.skipBlanks())
            scanner = ahead;
        else
            head.period.reset();
        TextScanner ahead = scanner;
        const std::string_view word =
            ahead.take(ahead.rest().find_first_of(ahead.rest().starts_with("PERF_RECORD_") ? " (:" : " \t"));
        if (word.ends_with(':') || word.starts_with("PERF_RECORD_")) {
            head.event = word.substr(0, word.size() - std::size_t(word.ends_with(':')));
            scanner = ahead;
        }
        head.rest = withoutBlanks(scanner.rest());
        return head;
    }
    return std::nullopt;
}

std::optional<ScriptFrame> parseScriptFrame(std::string_view line)
{
    TextScanner scanner(withoutBlanks(line));
    ScriptFrame frame;
    if (!scanner.number(frame.address, 16) || (!scanner.skipBlanks() && !scanner.rest().empty()))
        return std::nullopt;
    frame.function = scanner.rest();
    if (const std::size_t bracket = startOfLastBrackets(frame.function);
        bracket == 0 || (bracket != std::string_view::npos && frame.function[bracket - 1] == ' ')) {
        frame.path = frame.function.substr(bracket + 1, frame.function.size() - bracket - 2);
        frame.function = withoutBlanks(frame.function.substr(0, bracket));
    }
    if (const std::size_t offset = frame.function.rfind("+0x"); offset != std::string_view::npos
        && frame.function.find_first_not_of("0123456789abcdef", offset + 3) == std::string_view::npos)
        frame.function = frame.function.substr(0, offset);
    frame.isInlined = frame.path == "inlined";
    if (frame.isInlined || frame.path == "[unknown]")
        frame.path = {};
    if (frame.function == "[unknown]")
        frame.function = {};
    return frame;
}

} // namespace corelane::perf
