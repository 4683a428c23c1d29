#include "core/formats/ftrace/event.h"

#include "core/formats/ftrace/markers.h"

namespace corelane::ftrace {
namespace {

/// `<...>`, `<7952>` or `:7952`, from a tool that did not know the name.
bool isStandIn(std::string_view name)
{
    return name.starts_with(':') || (name.starts_with('<') && name.ends_with('>'));
}

ThreadIndex applyHead(TraceBuilder &builder, const Event &event)
{
    ThreadTable &threads = builder.threads;
    const ThreadIndex head = threads.unlessIdle(event.head.tid);
    threads.setName(head, event.head.name, isStandIn(event.head.name) ? Credit::Hint : Credit::Listed, event.time);
    if (event.pid > 0)
        threads.setPid(head, event.pid, Credit::Listed);
    builder.schedule.noteEvent(event.time, event.cpu);
    return head;
}

} // namespace

void applyEvent(TraceBuilder &builder, const Event &event)
{
    ThreadTable &threads = builder.threads;
    ScheduleBuilder &schedule = builder.schedule;
    const auto scheduled = [&](const NamedTask &task) {
        const ThreadIndex thread = threads.unlessIdle(task.tid);
        threads.setName(thread, task.name, Credit::Scheduler, event.time);
        return thread;
    };
    const ThreadIndex head = event.kind == Event::Kind::Gap ? noThread : applyHead(builder, event);
    switch (event.kind) {
    case Event::Kind::Switch: {
        const ThreadIndex outgoing = scheduled(event.source);
        schedule.contextSwitch(event.time, event.cpu, outgoing, event.reason, scheduled(event.target));
        break;
    }
    case Event::Kind::Wake:
        schedule.wake(event.time, event.cpu, event.wake, scheduled(event.target), event.inInterrupt ? noThread : head);
        break;
    case Event::Kind::Fork:
        threads.noteFork(event.source.tid, event.target.tid);
        break;
    case Event::Kind::Marker:
        applyMarker(builder, event.time, head, event.text);
        break;
    case Event::Kind::SystemCall:
        schedule.systemCall(event.time, head, event.text);
        break;
    case Event::Kind::BlockedIn:
        schedule.blockedIn(event.time, threads.find(event.target.tid), event.text);
        break;
    case Event::Kind::BlockedInIo:
        schedule.blockedIn(event.time, threads.find(event.target.tid), "I/O in " + std::string(event.text));
        break;
    case Event::Kind::Gap:
        schedule.gap(event.cpu, event.lost);
        break;
    case Event::Kind::Malformed:
    case Event::Kind::Other:
        break;
    }
}

} // namespace corelane::ftrace
