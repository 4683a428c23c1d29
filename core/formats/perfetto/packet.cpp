#include "core/formats/perfetto/packet.h"

#include "core/formats/perfetto/wire.h"

#include <bit>

namespace corelane::perfetto {
namespace {

void decodeProcessTree(std::string_view bytes, std::vector<ListedTask> &tasks)
{
    for (Message tree(bytes); tree.next();) {
        if (tree.key() == delimited(2)) {
            tasks.push_back({.tid = std::int32_t(numberIn(tree.bytes(), 1)),
                             .pid = std::int32_t(numberIn(tree.bytes(), 3)),
                             .name = bytesIn(tree.bytes(), 2)});
        } else if (tree.key() == delimited(1)) {
            ListedTask process{.isProcess = true};
            for (Message in(tree.bytes()); in.next();) {
                if (in.key() == varint(1))
                    process.tid = process.pid = in.id();
                else if (in.key() == varint(2))
                    process.parent = in.id();
                else if (in.key() == delimited(3))
                    process.arguments.push_back(in.bytes());
            }
            process.name = process.arguments.empty() ? "" : process.arguments.front();
            tasks.push_back(process);
        }
    }
}

void decodeSnapshot(std::string_view bytes, std::vector<ClockReading> &readings)
{
    for (Message snapshot(bytes); snapshot.next();) {
        if (snapshot.key() == delimited(1))
            readings.push_back({.id = std::uint32_t(numberIn(snapshot.bytes(), 1)),
                                .value = numberIn(snapshot.bytes(), 2),
                                .nanosecondsPerUnit = std::max<std::uint64_t>(numberIn(snapshot.bytes(), 4), 1),
                                .isIncremental = numberIn(snapshot.bytes(), 3) != 0});
    }
}

void decodeInternedTexts(std::string_view bytes, Packet &packet)
{
    using enum Interned;
    for (Message in(bytes); in.next();) {
        for (const Interned kind : {Category, EventName, AnnotationName, FunctionName, BuildId, MappingPath, SourcePath,
                                    LogMessage, KernelSymbol, AnnotationText}) {
            if (in.key() == delimited(std::uint32_t(kind)))
                packet.interned.push_back({kind, numberIn(in.bytes(), 1), bytesIn(in.bytes(), 2)});
        }
        for (const Interned kind : {SourceLocation, StackFrame, Callstack, MappedFile}) {
            if (in.key() == delimited(std::uint32_t(kind)))
                packet.interned.push_back({kind, numberIn(in.bytes(), 1), in.bytes()});
        }
    }
}

Defaults decodeDefaults(std::string_view bytes)
{
    const std::string_view ofEvents = bytesIn(bytes, 11);
    Defaults defaults{std::uint32_t(numberIn(bytes, 58)), numberIn(ofEvents, 11)};
    defaults.timebase = bytesIn(bytesIn(bytes, 12), 1);
    for (Message in(ofEvents); in.next();) {
        in.collect(31, defaults.extraTracks.ofIntegers);
        in.collect(45, defaults.extraTracks.ofDoubles);
    }
    return defaults;
}

LegacyEvent decodeLegacyEvent(std::string_view bytes)
{
    LegacyEvent event;
    for (Message in(bytes); in.next();) {
        if (in.key() == varint(2)) {
            event.phase = in.number() < 128 ? char(in.number()) : '?';
        } else if (in.key() == varint(3)) {
            event.microseconds = std::int64_t(in.number());
        } else if (in.key() == varint(6) || in.key() == varint(10) || in.key() == varint(11)) {
            event.id = in.number();
            event.isIdLocal = in.field() == 10;
        } else if (in.key() == delimited(7)) {
            event.idScope = in.bytes();
        } else if (in.key() == varint(8)) {
            event.bindId = in.number();
        } else if (in.key() == varint(12)) {
            event.bindsToEnclosing = in.number() != 0;
        } else if (in.key() == varint(13)) {
            event.flowsIn = (in.number() & 1) != 0;
            event.flowsOut = (in.number() & 2) != 0;
        } else if (in.key() == varint(14)) {
            event.instantScope = "tgpt"[in.number() & 3];
        }
    }
    return event;
}

void decodeEventLists(const Message &in, TrackEvent &event)
{
    in.collect(3, event.categoryIds);
    in.collect(36, event.flows);
    in.collectFixed(47, event.flows);
    in.collect(42, event.endedFlows);
    in.collectFixed(48, event.endedFlows);
    in.collect(31, event.extraTracks.ofIntegers);
    in.collect(12, event.extraIntegers);
    in.collect(45, event.extraTracks.ofDoubles);
    in.collectFixed(46, event.extraDoubleBits);
    if (in.key() == delimited(22))
        event.categories.push_back(in.bytes());
}

CounterScale decodeCounterScale(std::string_view bytes)
{
    constexpr std::array<std::string_view, 4> units{"", "ns", "", "bytes"};
    constexpr std::uint64_t threadTime = 1;
    const std::uint64_t unit = numberIn(bytes, 1) == threadTime ? 1 : numberIn(bytes, 3);
    const auto multiplier = std::int64_t(numberIn(bytes, 4));
    return {.unit = unit > 0 && unit < units.size() ? units.at(unit) : bytesIn(bytes, 6),
            .multiplier = multiplier != 0 ? double(multiplier) : 1,
            .isIncremental = numberIn(bytes, 5) != 0};
}

TrackDescriptor decodeDescriptor(std::string_view bytes)
{
    TrackDescriptor track;
    for (Message in(bytes); in.next();) {
        switch (in.key()) {
        case varint(1):
            track.uuid = in.number();
            break;
        case delimited(2):
        case delimited(10):
            track.name = in.bytes();
            break;
        case delimited(3):
            track.process = ListedTask{.pid = std::int32_t(numberIn(in.bytes(), 1)), .name = bytesIn(in.bytes(), 6)};
            break;
        case delimited(4):
            track.thread = ListedTask{.tid = std::int32_t(numberIn(in.bytes(), 2)),
                                      .pid = std::int32_t(numberIn(in.bytes(), 1)),
                                      .name = bytesIn(in.bytes(), 5)};
            break;
        case varint(5):
            track.parent = in.number();
            break;
        case delimited(8):
            track.counter = decodeCounterScale(in.bytes());
            break;
        default:
            break;
        }
    }
    return track;
}

TrackEvent decodeTrackEvent(std::string_view bytes)
{
    TrackEvent event{.bytes = bytes};
    for (Message in(bytes); in.next();) {
        switch (in.key()) {
        case varint(1):
        case varint(16):
            event.hasObsoleteTime = true;
            break;
        case delimited(6):
            event.nameId = event.nameId != 0 ? event.nameId : numberIn(in.bytes(), 1);
            event.legacy = decodeLegacyEvent(in.bytes());
            break;
        case varint(9):
            event.type = in.number();
            break;
        case varint(10):
            event.nameId = in.number();
            break;
        case varint(11):
            event.track = in.number();
            break;
        case delimited(23):
            event.name = in.bytes();
            break;
        case varint(30):
            event.value = double(std::int64_t(in.number()));
            break;
        case fixed64(44):
            event.value = std::bit_cast<double>(in.number());
            break;
        default:
            decodeEventLists(in, event);
        }
    }
    return event;
}

void decodeHeaderField(const Message &in, Packet &packet)
{
    switch (in.key()) {
    case varint(8):
        packet.timestamp = in.number();
        break;
    case varint(10):
        packet.sequence = std::uint32_t(in.number());
        break;
    case varint(13):
        packet.clearsState |= (in.number() & 1) != 0;
        packet.needsState = (in.number() & 2) != 0;
        break;
    case varint(41):
        packet.clearsState |= in.number() != 0;
        break;
    case varint(42):
        packet.followsDrop = in.number() != 0;
        break;
    case varint(58):
        packet.clock = std::uint32_t(in.number());
        break;
    case varint(98):
        packet.machine = std::uint32_t(in.number());
        break;
    // A pprof profile starts like a trace, but has numbers here.
    case varint(1):
    case varint(2):
        throw protozero::unknown_pbf_wire_type_exception();
    default:
        packet.hasUnreadContent |= in.key() == delimited(in.field());
    }
}

void decodePacketField(const Message &in, Packet &packet)
{
    switch (in.key()) {
    case delimited(1):
        packet.bundle = decodeBundle(in.bytes());
        break;
    case delimited(2):
        decodeProcessTree(in.bytes(), packet.tasks);
        break;
    case delimited(6):
        decodeSnapshot(in.bytes(), packet.snapshot);
        break;
    case delimited(11):
        packet.event = decodeTrackEvent(in.bytes());
        break;
    case delimited(12):
        decodeInternedTexts(in.bytes(), packet);
        break;
    case delimited(45):
        packet.kernelRelease = bytesIn(bytesIn(in.bytes(), 1), 3);
        break;
    case delimited(50):
    case delimited(133):
        packet.compressed = in.bytes();
        packet.isZstd = in.key() == delimited(133);
        break;
    case delimited(59):
        packet.defaults = decodeDefaults(in.bytes());
        break;
    case delimited(60):
        packet.descriptor = decodeDescriptor(in.bytes());
        break;
    case delimited(61):
        packet.moduleSymbols = in.bytes();
        break;
    case delimited(66):
        packet.sample = {std::int32_t(numberIn(in.bytes(), 2)), std::int32_t(numberIn(in.bytes(), 3)),
                         numberIn(in.bytes(), 4), numberIn(in.bytes(), 17)};
        break;
    case delimited(72):
        packet.extensions = bytesIn(in.bytes(), 1);
        break;
    default:
        decodeHeaderField(in, packet);
    }
}

} // namespace

std::optional<Packet> decodePacket(std::string_view bytes)
{
    std::optional<Packet> packet(std::in_place);
    try {
        for (Message in(bytes); in.next();) {
            decodePacketField(in, *packet);
            checkEntries(packet->tasks.size() + packet->snapshot.size() + packet->interned.size());
        }
    } catch (const protozero::exception &) {
        packet.reset();
    }
    return packet;
}

} // namespace corelane::perfetto
