#include "core/formats/ftrace/eventbody.h"

#include "core/io/textscanner.h"

// Switches and wakes have a long and a short form, and may have more fields:
//
//     prev_comm=NAME prev_pid=TID prev_prio=N prev_state=STATE ==> next_comm=NAME next_pid=TID next_prio=N
//     NAME:TID [N] STATE ==> NAME:TID [N]
//     comm=NAME pid=TID prio=N
//     NAME:TID [N]
namespace corelane::ftrace {
namespace {

/// The kernel allows 15 bytes, and converters write more. The bound keeps the search for a name's end linear.
constexpr std::size_t longestName = 1024;

/// Takes the shortest name after which `readsRest` accepts what follows.
template<class Rest>
bool takeName(TextScanner &scanner, char delimiter, std::string_view &name, const Rest &readsRest)
{
    const std::string_view text = scanner.rest();
    for (std::size_t length = 0; length < std::min(text.size(), longestName); ++length) {
        if (text[length] != delimiter)
            continue;
        if (TextScanner ahead(text.substr(length + 1)); readsRest(ahead)) {
            name = text.substr(0, length);
            scanner = ahead;
            return true;
        }
    }
    return false;
}

/// `NAME:TID [N]`, which an old plugin may follow with `<CANT FIND FIELD success>`.
bool takeShortTask(TextScanner &scanner, NamedTask &task)
{
    return takeName(scanner, ':', task.name, [&](TextScanner &ahead) {
        std::int64_t priority = 0;
        return ahead.digits(task.tid) && ahead.skip(" [") && ahead.integer(priority) && ahead.skip("]")
            && (ahead.rest().empty() || ahead.rest().front() == ' ' || ahead.rest().front() == '<');
    });
}

/// `NAME pid=TID prio=`, under the given keys.
bool takeLongTask(TextScanner &scanner, NamedTask &task, std::string_view tidKey, std::string_view nextKey)
{
    return takeName(scanner, ' ', task.name, [&](TextScanner &ahead) {
        return ahead.skip(tidKey) && ahead.digits(task.tid) && ahead.skip(nextKey);
    });
}

/// Moves past `key`, and any fields before it.
bool skipTo(TextScanner &scanner, std::string_view key)
{
    if (scanner.skip(key))
        return true;
    scanner.take(scanner.rest().find(key));
    return scanner.skip(key);
}

bool takeState(TextScanner &scanner, KernelEvent &event)
{
    const std::string_view state = scanner.word();
    event.text = TextScanner(state).digits(event.number) ? std::string_view() : state;
    return !state.empty();
}

bool parseLongSwitch(TextScanner scanner, KernelEvent &event)
{
    std::int64_t priority = 0;
    if (!scanner.skip("prev_comm=") || !takeLongTask(scanner, event.source, "prev_pid=", " prev_prio=")
        || !scanner.integer(priority) || !skipTo(scanner, " prev_state=") || !takeState(scanner, event))
        return false;
    scanner.skip(" ==>");
    return skipTo(scanner, " next_comm=") && takeLongTask(scanner, event.target, "next_pid=", " next_prio=");
}

bool parseShortSwitch(TextScanner scanner, KernelEvent &event)
{
    return takeShortTask(scanner, event.source) && scanner.skip(" ") && takeState(scanner, event)
        && scanner.skip(" ==> ") && takeShortTask(scanner, event.target);
}

bool parseWake(TextScanner scanner, KernelEvent &event)
{
    TextScanner longForm = scanner;
    const bool isLong = longForm.skip("comm=");
    return (isLong && takeLongTask(longForm, event.target, "pid=", " prio=")) || takeShortTask(scanner, event.target)
        || (isLong && takeLongTask(longForm, event.target, "pid=", ""));
}

/// Without its colon, or the `system:` that perf puts in front.
std::string_view takeEventName(TextScanner &scanner)
{
    std::string_view name = scanner.take(scanner.rest().find_first_of(" ("));
    scanner.skipSpaces();
    if (name.ends_with(':'))
        name.remove_suffix(1);
    return name.substr(name.rfind(':') + 1);
}

/// A compiler may add to the symbol, as in `tracing_mark_write.llvm.123`. Old kernels print `0`.
bool isMarkerSymbol(std::string_view name)
{
    const std::string_view stem = name.substr(0, name.find_first_of(".$+"));
    return stem == "tracing_mark_write" || name == "0";
}

void parseOtherEvent(TextScanner scanner, KernelEvent &event)
{
    // The tools print the symbol after the name `print`, or its address if they lack the kernel's symbols.
    if (TextScanner ahead = scanner; event.name == "print") {
        const std::string_view symbol = ahead.word();
        if (symbol.ends_with(':') && (symbol.starts_with("0x") || isMarkerSymbol(symbol.substr(0, symbol.size() - 1))))
            scanner.take(symbol.size() + 1);
    }
    if (event.name == "print" || isMarkerSymbol(event.name))
        event.kind = KernelEvent::Kind::Marker;
    event.text = scanner.rest();
}

} // namespace

// Flattened for the same reason as `parseLine`.
[[gnu::flatten]] void parseEventBody(std::string_view text, KernelEvent &event)
{
    TextScanner scanner(text);
    scanner.skipSpaces();
    // Most lines are one of these two, which need no search for the end of the word.
    if (scanner.skip("sched_switch: "))
        event.kind = KernelEvent::Kind::Switch;
    else
        event.setName(scanner.skip("sched_wakeup: ") ? "sched_wakeup" : takeEventName(scanner));
    scanner.skipSpaces();
    if (event.kind == KernelEvent::Kind::Other)
        parseOtherEvent(scanner, event);
    else if (event.kind == KernelEvent::Kind::Wake
                 ? !parseWake(scanner, event)
                 : !parseLongSwitch(scanner, event) && !parseShortSwitch(scanner, event))
        event.kind = KernelEvent::Kind::Malformed;
}

} // namespace corelane::ftrace
