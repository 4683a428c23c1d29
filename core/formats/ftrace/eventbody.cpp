#include "core/formats/ftrace/eventbody.h"

#include "core/formats/ftrace/taskstate.h"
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

/// `NAME:TID [N]`
bool takeShortTask(TextScanner &scanner, NamedTask &task)
{
    return takeName(scanner, ':', task.name, [&](TextScanner &ahead) {
        std::int64_t priority = 0;
        return ahead.digits(task.tid) && ahead.skip(" [") && ahead.integer(priority) && ahead.skip("]")
            && (ahead.rest().empty() || ahead.rest().starts_with(' '));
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

bool takeState(TextScanner &scanner, EndReason &reason)
{
    const std::string_view state = scanner.word();
    std::int64_t number = 0;
    reason = TextScanner(state).digits(number) ? reasonOfNumber(number, false) : reasonOfLetters(state);
    return !state.empty();
}

bool parseLongSwitch(TextScanner scanner, Event &event)
{
    std::int64_t priority = 0;
    if (!scanner.skip("prev_comm=") || !takeLongTask(scanner, event.source, "prev_pid=", " prev_prio=")
        || !scanner.integer(priority) || !skipTo(scanner, " prev_state=") || !takeState(scanner, event.reason))
        return false;
    scanner.skip(" ==>");
    return skipTo(scanner, " next_comm=") && takeLongTask(scanner, event.target, "next_pid=", " next_prio=");
}

bool parseShortSwitch(TextScanner scanner, Event &event)
{
    return takeShortTask(scanner, event.source) && scanner.skip(" ") && takeState(scanner, event.reason)
        && scanner.skip(" ==> ") && takeShortTask(scanner, event.target);
}

void parseWake(TextScanner scanner, WakeKind kind, Event &event)
{
    TextScanner longForm = scanner;
    const bool fits = (longForm.skip("comm=") && takeLongTask(longForm, event.target, "pid=", " prio="))
        || takeShortTask(scanner, event.target);
    event.kind = fits ? Event::Kind::Wake : Event::Kind::Malformed;
    event.wake = kind;
}

/// `comm=NAME pid=TID child_comm=NAME child_pid=TID`
void parseFork(TextScanner scanner, Event &event)
{
    if (skipTo(scanner, "pid=") && scanner.digits(event.source.tid) && skipTo(scanner, " child_pid=")
        && scanner.digits(event.target.tid))
        event.kind = Event::Kind::Fork;
}

/// `pid=TID iowait=0 caller=msleep+0x18/0x24`
void parseBlockedReason(TextScanner scanner, Event &event)
{
    std::int64_t waitsForIo = 0;
    if (!scanner.skip("pid=") || !scanner.digits(event.target.tid) || !scanner.skip(" iowait=")
        || !scanner.digits(waitsForIo) || !scanner.skip(" caller="))
        return;
    const std::string_view caller = scanner.word();
    event.text = caller.substr(0, caller.find('+'));
    event.kind = waitsForIo != 0 ? Event::Kind::BlockedInIo : Event::Kind::BlockedIn;
}

/// tracefs prints `sys_futex(uaddr: ...)` and `sys_futex -> 0x0`; the tools print `sys_enter_futex:` and
/// `sys_exit_futex:`. The raw `sys_enter: NR 202` has only a number, whose meaning depends on the architecture.
void parseSystemCall(std::string_view name, TextScanner fields, Event &event)
{
    TextScanner stem(name);
    if (name == "sys_enter" && fields.rest().starts_with("NR ")) {
        TextScanner number(fields.rest().substr(3));
        event.text = fields.take(3 + number.word().size());
    } else if (stem.skip("sys_enter_")) {
        event.text = stem.rest();
    } else if (const std::size_t bracket = name.find('('); bracket != std::string_view::npos) {
        stem.skip("sys_");
        event.text = stem.rest().substr(0, stem.rest().find('('));
    } else if (!name.starts_with("sys_exit") && !fields.rest().starts_with("->")) {
        return;
    }
    event.kind = Event::Kind::SystemCall;
}

/// Without its colon, or the `system:` that perf puts in front.
std::string_view takeEventName(TextScanner &scanner)
{
    scanner.skipSpaces();
    // Most lines are one of these two, which need no search for the end of the word.
    std::string_view name = scanner.skip("sched_switch: ") ? "sched_switch"
        : scanner.skip("sched_wakeup: ")                   ? "sched_wakeup"
                                                           : scanner.word();
    scanner.skipSpaces();
    if (name.ends_with(':'))
        name.remove_suffix(1);
    TextScanner stem(name);
    std::ignore = stem.skip("sched:") || stem.skip("ftrace:") || stem.skip("syscalls:") || stem.skip("raw_syscalls:");
    return stem.rest();
}

} // namespace

std::optional<WakeKind> wakeKindOf(std::string_view name)
{
    if (name == "sched_wakeup")
        return WakeKind::Wakeup;
    if (name == "sched_waking")
        return WakeKind::Waking;
    if (name == "sched_wakeup_new")
        return WakeKind::WakeupNew;
    return std::nullopt;
}

// Flattened for the same reason as `parseLine`.
[[gnu::flatten]] void parseEventBody(std::string_view text, Event &event)
{
    TextScanner scanner(text);
    const std::string_view name = takeEventName(scanner);
    if (name == "sched_switch") {
        const bool fits = parseLongSwitch(scanner, event) || parseShortSwitch(scanner, event);
        event.kind = fits ? Event::Kind::Switch : Event::Kind::Malformed;
    } else if (const std::optional<WakeKind> wake = wakeKindOf(name)) {
        parseWake(scanner, *wake, event);
    } else if (name == "tracing_mark_write" || name == "0"
               || (name == "print" && skipTo(scanner, "tracing_mark_write: "))) {
        event.kind = Event::Kind::Marker;
        event.text = scanner.rest();
    } else if (name == "sched_process_fork") {
        parseFork(scanner, event);
    } else if (name == "sched_blocked_reason") {
        parseBlockedReason(scanner, event);
    } else if (name.starts_with("sys_")) {
        parseSystemCall(name, scanner, event);
    }
}

} // namespace corelane::ftrace
