#include "core/formats/perfetto/packet.h"
#include "core/formats/perfetto/wire.h"

namespace corelane::perfetto {
namespace {

void decodeSwitch(std::string_view bytes, KernelEvent &event)
{
    event.kind = KernelEvent::Kind::Switch;
    event.text = {};
    event.number = 0;
    for (Message in(bytes); in.next();) {
        if (in.key() == delimited(1))
            event.source.name = in.bytes();
        else if (in.key() == varint(2))
            event.source.tid = in.id();
        else if (in.key() == varint(4))
            event.number = std::int64_t(in.number());
        else if (in.key() == delimited(5))
            event.target.name = in.bytes();
        else if (in.key() == varint(6))
            event.target.tid = in.id();
    }
}

void decodeWake(std::string_view bytes, WakeKind kind, KernelEvent &event)
{
    event.kind = KernelEvent::Kind::Wake;
    event.wake = kind;
    event.target = {bytesIn(bytes, 1), std::int32_t(numberIn(bytes, 2))};
}

KernelEvent decodeKernelEvent(std::string_view bytes)
{
    KernelEvent event;
    for (Message in(bytes); in.next();) {
        switch (in.key()) {
        case varint(1):
            event.time = Time(in.number());
            break;
        case varint(2):
            event.head.tid = in.id();
            break;
        case delimited(3):
            event.kind = KernelEvent::Kind::Marker;
            event.text = bytesIn(in.bytes(), 2);
            break;
        case delimited(4):
            decodeSwitch(in.bytes(), event);
            break;
        case varint(5):
            event.setFlags(in.number());
            break;
        case delimited(17):
            decodeWake(in.bytes(), WakeKind::Wakeup, event);
            break;
        case delimited(20):
            decodeWake(in.bytes(), WakeKind::Waking, event);
            break;
        case delimited(114):
            decodeWake(in.bytes(), WakeKind::WakeupNew, event);
            break;
        default:
            if (in.key() == delimited(in.field()) && event.kind == KernelEvent::Kind::Other) {
                event.number = in.field();
                event.text = in.bytes();
            }
        }
    }
    return event;
}

/// The parallel arrays of a bundle's compact switches, or of its compact wakes.
struct CompactArrays {
    KernelEvent::Kind kind = KernelEvent::Kind::Switch;
    std::vector<std::uint64_t> timeSteps;
    std::vector<std::uint64_t> tids;
    std::vector<std::uint64_t> nameIndexes;
    /// A switch's outgoing state. For wakes, the flags that newer traces have.
    std::vector<std::uint64_t> details;

    void expand(const std::vector<std::string_view> &names, Bundle &bundle) const
    {
        const std::size_t count = timeSteps.size();
        const bool isSwitch = kind == KernelEvent::Kind::Switch;
        if (tids.size() != count || nameIndexes.size() != count || (isSwitch && details.size() != count)
            || std::ranges::any_of(nameIndexes, [&](std::uint64_t index) { return index >= names.size(); })) {
            ++bundle.badCompactArrays;
            return;
        }
        checkEntries(bundle.events.size() + count);
        std::uint64_t time = 0;
        for (std::size_t index = 0; index < count; ++index) {
            time += timeSteps[index];
            const std::uint64_t detail = details.size() == count ? details[index] : 0;
            bundle.events.push_back({.time = Time(time),
                                     .head = {.tid = NamedTask::implied},
                                     .source = {.tid = NamedTask::implied},
                                     .target = {names[nameIndexes[index]], std::int32_t(tids[index])},
                                     .number = std::int64_t(detail),
                                     .kind = kind,
                                     .wake = WakeKind::Waking});
            bundle.events.back().setFlags(isSwitch ? 0 : detail);
        }
    }
};

void decodeCompact(std::string_view bytes, Bundle &bundle)
{
    std::vector<std::string_view> names;
    CompactArrays switches{KernelEvent::Kind::Switch};
    CompactArrays wakes{KernelEvent::Kind::Wake};
    for (Message in(bytes); in.next();) {
        if (in.key() == delimited(5))
            names.push_back(in.bytes());
        in.collect(1, switches.timeSteps);
        in.collect(2, switches.details);
        in.collect(3, switches.tids);
        in.collect(6, switches.nameIndexes);
        in.collect(7, wakes.timeSteps);
        in.collect(8, wakes.tids);
        in.collect(11, wakes.nameIndexes);
        in.collect(12, wakes.details);
    }
    switches.expand(names, bundle);
    wakes.expand(names, bundle);
}

} // namespace

Bundle decodeBundle(std::string_view bytes)
{
    Bundle bundle;
    bool hasOwnClock = false;
    std::uint64_t ownTime = 0;
    std::uint64_t bootTime = 0;
    for (Message in(bytes); in.next();) {
        if (in.key() == delimited(2))
            bundle.events.push_back(decodeKernelEvent(in.bytes()));
        else if (in.key() == varint(1))
            bundle.cpu = std::uint32_t(in.number());
        else if (in.key() == varint(3))
            bundle.followsLoss = in.number() != 0;
        else if (in.key() == delimited(4))
            decodeCompact(in.bytes(), bundle);
        else if (in.key() == varint(5))
            hasOwnClock = in.number() != 0;
        else if (in.key() == varint(6))
            ownTime = in.number();
        else if (in.key() == varint(7))
            bootTime = in.number();
    }
    bundle.toBootClock = hasOwnClock ? bootTime - ownTime : 0;
    return bundle;
}

} // namespace corelane::perfetto
