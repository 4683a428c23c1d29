#include "core/formats/ftrace/eventbody.h"

#include "core/formats/ftrace/scanner.h"
#include "core/formats/ftrace/taskstate.h"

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
bool takeName(Scanner &scanner, char delimiter, std::string_view &name, const Rest &readsRest)
{
    const std::string_view text = scanner.rest();
    for (std::size_t length = 0; length < std::min(text.size(), longestName); ++length) {
        if (text[length] != delimiter)
            continue;
        if (Scanner ahead(text.substr(length + 1)); readsRest(ahead)) {
            name = text.substr(0, length);
            scanner = ahead;
            return true;
        }
    }
    return false;
}

/// `NAME:TID [N]`
bool takeShortTask(Scanner &scanner, NamedTask &task)
{
    return takeName(scanner, ':', task.name, [&](Scanner &ahead) {
        std::int64_t priority = 0;
        return ahead.digits(task.tid) && ahead.skip(" [") && ahead.integer(priority) && ahead.skip("]")
            && (ahead.rest().empty() || ahead.rest().starts_with(' '));
    });
}

/// `NAME pid=TID prio=`, under the given keys.
inline bool takeLongTask(Scanner &scanner, NamedTask &task, std::string_view tidKey, std::string_view nextKey)
{
    return takeName(scanner, ' ', task.name, [&](Scanner &ahead) {
        return ahead.skip(tidKey) && ahead.digits(task.tid) && ahead.skip(nextKey);
    });
}

/// Moves past `key`, and any fields before it.
inline bool skipTo(Scanner &scanner, std::string_view key)
{
    if (scanner.skip(key))
        return true;
    scanner.take(scanner.rest().find(key));
    return scanner.skip(key);
}

bool takeState(Scanner &scanner, EndReason &reason)
{
    const std::string_view state = scanner.word();
    std::int64_t number = 0;
    reason = Scanner(state).digits(number) ? reasonOfNumber(number, false) : reasonOfLetters(state);
    return !state.empty();
}

bool parseLongSwitch(Scanner scanner, Line &line)
{
    std::int64_t priority = 0;
    if (!scanner.skip("prev_comm=") || !takeLongTask(scanner, line.source, "prev_pid=", " prev_prio=")
        || !scanner.integer(priority) || !skipTo(scanner, " prev_state=") || !takeState(scanner, line.reason))
        return false;
    scanner.skip(" ==>");
    return skipTo(scanner, " next_comm=") && takeLongTask(scanner, line.target, "next_pid=", " next_prio=");
}

bool parseShortSwitch(Scanner scanner, Line &line)
{
    return takeShortTask(scanner, line.source) && scanner.skip(" ") && takeState(scanner, line.reason)
        && scanner.skip(" ==> ") && takeShortTask(scanner, line.target);
}

void parseWake(Scanner scanner, WakeKind kind, Line &line)
{
    Scanner longForm = scanner;
    const bool fits = (longForm.skip("comm=") && takeLongTask(longForm, line.target, "pid=", " prio="))
        || takeShortTask(scanner, line.target);
    line.kind = fits ? Line::Kind::Wake : Line::Kind::Malformed;
    line.wake = kind;
}

/// `comm=NAME pid=TID child_comm=NAME child_pid=TID`
void parseFork(Scanner scanner, Line &line)
{
    if (skipTo(scanner, "pid=") && scanner.digits(line.source.tid) && skipTo(scanner, " child_pid=")
        && scanner.digits(line.target.tid))
        line.kind = Line::Kind::Fork;
}

/// `pid=TID iowait=0 caller=msleep+0x18/0x24`
void parseBlockedReason(Scanner scanner, Line &line)
{
    std::int64_t waitsForIo = 0;
    if (!scanner.skip("pid=") || !scanner.digits(line.target.tid) || !scanner.skip(" iowait=")
        || !scanner.digits(waitsForIo) || !scanner.skip(" caller="))
        return;
    const std::string_view caller = scanner.word();
    line.text = caller.substr(0, caller.find('+'));
    line.kind = waitsForIo != 0 ? Line::Kind::BlockedInIo : Line::Kind::BlockedIn;
}

/// tracefs prints `sys_futex(uaddr: ...)` and `sys_futex -> 0x0`; the tools print `sys_enter_futex:` and
/// `sys_exit_futex:`. The raw `sys_enter: NR 202` has only a number, whose meaning depends on the architecture.
void parseSystemCall(std::string_view event, Scanner fields, Line &line)
{
    Scanner name(event);
    if (event == "sys_enter" && fields.rest().starts_with("NR ")) {
        Scanner number(fields.rest().substr(3));
        line.text = fields.take(3 + number.word().size());
    } else if (name.skip("sys_enter_")) {
        line.text = name.rest();
    } else if (const std::size_t bracket = event.find('('); bracket != std::string_view::npos) {
        name.skip("sys_");
        line.text = name.rest().substr(0, name.rest().find('('));
    } else if (!event.starts_with("sys_exit") && !fields.rest().starts_with("->")) {
        return;
    }
    line.kind = Line::Kind::SystemCall;
}

/// Without its colon, or the `system:` that perf puts in front.
std::string_view takeEventName(Scanner &scanner)
{
    scanner.skipSpaces();
    std::string_view event = scanner.word();
    scanner.skipSpaces();
    if (event.ends_with(':'))
        event.remove_suffix(1);
    Scanner name(event);
    std::ignore = name.skip("sched:") || name.skip("ftrace:") || name.skip("syscalls:") || name.skip("raw_syscalls:");
    return name.rest();
}

} // namespace

void parseEventBody(std::string_view text, Line &line)
{
    Scanner scanner(text);
    const std::string_view event = takeEventName(scanner);
    if (event == "sched_switch") {
        const bool fits = parseLongSwitch(scanner, line) || parseShortSwitch(scanner, line);
        line.kind = fits ? Line::Kind::Switch : Line::Kind::Malformed;
    } else if (event == "sched_wakeup") {
        parseWake(scanner, WakeKind::Wakeup, line);
    } else if (event == "sched_waking") {
        parseWake(scanner, WakeKind::Waking, line);
    } else if (event == "sched_wakeup_new") {
        parseWake(scanner, WakeKind::WakeupNew, line);
    } else if (event == "tracing_mark_write" || event == "0"
               || (event == "print" && skipTo(scanner, "tracing_mark_write: "))) {
        line.kind = Line::Kind::Marker;
        line.text = scanner.rest();
    } else if (event == "sched_process_fork") {
        parseFork(scanner, line);
    } else if (event == "sched_blocked_reason") {
        parseBlockedReason(scanner, line);
    } else if (event.starts_with("sys_")) {
        parseSystemCall(event, scanner, line);
    }
}

} // namespace corelane::ftrace
