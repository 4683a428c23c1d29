#pragma once

#include "core/import/schedulebuilder.h"

#include <optional>
#include <string_view>
#include <vector>

// What Corelane uses of a packet. A packet is decoded whole before any of it is applied, so that one which does not
// parse leaves no trace. The texts point into its bytes.
namespace corelane::perfetto {

struct KernelTask {
    std::int32_t tid = 0;
    std::string_view name;
};

struct KernelEvent {
    enum class Kind : std::uint8_t { Other, Print, Switch, Wake };

    /// On the bundle's own clock.
    std::uint64_t time = 0;
    Kind kind = Kind::Other;
    WakeKind wakeKind = WakeKind::Waking;
    bool isInInterrupt = false;
    /// The thread that was on the core. Compact events leave it implied.
    std::optional<KernelTask> current;
    /// The one that is woken or comes in.
    KernelTask target;
    std::int64_t outgoingState = 0;
    std::string_view text;
};

/// A batch of one core's events.
struct Bundle {
    std::uint32_t cpu = 0;
    bool followsLoss = false;
    /// What to add to a time, modulo 2^64, for the boot clock.
    std::uint64_t toBootClock = 0;
    std::vector<KernelEvent> events;
    std::int64_t badCompactArrays = 0;
};

/// A thread of the process tree, or a process as its main thread.
struct ListedTask {
    std::int32_t tid = 0;
    std::int32_t pid = 0;
    std::int32_t parent = 0;
    std::string_view name;
    bool isProcess = false;
};

struct ClockReading {
    std::uint32_t id = 0;
    std::uint64_t value = 0;
    std::uint64_t nanosecondsPerUnit = 1;
    bool isIncremental = false;
};

struct Defaults {
    std::uint32_t clock = 0;
    std::uint64_t track = 0;
};

struct CounterScale {
    std::string_view unit;
    double multiplier = 1;
    bool isIncremental = false;
};

struct TrackDescriptor {
    std::uint64_t uuid = 0;
    std::uint64_t parent = 0;
    std::string_view name;
    std::optional<ListedTask> process;
    std::optional<ListedTask> thread;
    CounterScale counter;
};

struct TrackEvent {
    enum Type : std::uint64_t { Untyped, Begin, End, Instant, Counter };

    std::uint64_t type = Untyped;
    std::optional<std::uint64_t> track;
    std::optional<std::string_view> name;
    std::uint64_t nameId = 0;
    double value = 0;
    /// Of a legacy event.
    std::uint64_t phase = 0;
    std::int64_t microseconds = 0;
    /// It has a time of its own, in a form from before packets had one.
    bool hasObsoleteTime = false;
};

struct Packet {
    std::uint32_t sequence = 0;
    bool followsDrop = false;
    bool clearsState = false;
    bool needsState = false;
    std::optional<std::uint64_t> timestamp;
    /// 0 if it names none.
    std::uint32_t clock = 0;

    std::optional<Defaults> defaults;
    std::vector<std::pair<std::uint64_t, std::string_view>> internedNames;
    std::vector<ClockReading> snapshot;
    std::optional<Bundle> bundle;
    std::vector<ListedTask> tasks;
    std::string_view kernelRelease;
    std::optional<TrackDescriptor> descriptor;
    std::optional<TrackEvent> event;
    /// More packets, laid out like a file.
    std::optional<std::string_view> compressed;
    bool isZstd = false;
};

/// Unset if the bytes do not parse.
[[nodiscard]] std::optional<Packet> decodePacket(std::string_view bytes);
/// Throws `protozero::exception`.
[[nodiscard]] Bundle decodeBundle(std::string_view bytes);

} // namespace corelane::perfetto
