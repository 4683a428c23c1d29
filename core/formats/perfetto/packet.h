#pragma once

#include "core/import/kernelevent.h"

#include <optional>
#include <string_view>
#include <vector>

// What Corelane uses of a packet. A packet is decoded whole before any of it is applied, so that one which does not
// parse leaves no trace. The texts point into its bytes.
namespace corelane::perfetto {

/// A batch of one core's events.
struct Bundle {
    std::uint32_t cpu = 0;
    bool followsLoss = false;
    /// What to add to a time, modulo 2^64, for the boot clock.
    std::uint64_t toBootClock = 0;
    /// On the bundle's own clock. An `Other` has its field in `number`, or 0, and its message in `text`.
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
    std::vector<std::string_view> arguments;
};

struct ClockReading {
    std::uint32_t id = 0;
    std::uint64_t value = 0;
    std::uint64_t nanosecondsPerUnit = 1;
    bool isIncremental = false;
};

/// The tables of a sequence's interned data, by their fields.
enum class Interned : std::uint8_t {
    Category = 1,
    EventName = 2,
    AnnotationName = 3,
    SourceLocation = 4,
    FunctionName = 5,
    StackFrame = 6,
    Callstack = 7,
    BuildId = 16,
    MappingPath = 17,
    SourcePath = 18,
    MappedFile = 19,
    LogMessage = 20,
    KernelSymbol = 26,
    AnnotationText = 29
};

struct InternedText {
    Interned kind = Interned::EventName;
    std::uint64_t id = 0;
    /// Of a source location, frame, call stack or mapping, its whole message.
    std::string_view text;
};

/// The tracks of the further counter values that an event carries: whole numbers, and doubles.
struct ExtraCounterTracks {
    std::vector<std::uint64_t> ofIntegers;
    std::vector<std::uint64_t> ofDoubles;
};

struct StackSample {
    std::int32_t pid = 0;
    std::int32_t tid = 0;
    /// 0 if it has none.
    std::uint64_t callstack = 0;
    std::uint64_t lostRecords = 0;
};

struct Defaults {
    std::uint32_t clock = 0;
    std::uint64_t track = 0;
    ExtraCounterTracks extraTracks;
    /// The message that says which event the stack samples follow.
    std::string timebase;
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

/// What an event has of Chrome's JSON model.
struct LegacyEvent {
    char phase = 0;
    std::int64_t microseconds = 0;
    std::uint64_t id = 0;
    bool isIdLocal = false;
    std::string_view idScope;
    std::uint64_t bindId = 0;
    bool bindsToEnclosing = false;
    bool flowsIn = false;
    bool flowsOut = false;
    char instantScope = 't';
};

struct TrackEvent {
    enum Type : std::uint64_t { Untyped, Begin, End, Instant, Counter };

    std::uint64_t type = Untyped;
    std::optional<std::uint64_t> track;
    std::optional<std::string_view> name;
    std::uint64_t nameId = 0;
    double value = 0;
    std::vector<std::uint64_t> categoryIds;
    std::vector<std::string_view> categories;
    std::vector<std::uint64_t> flows;
    std::vector<std::uint64_t> endedFlows;
    ExtraCounterTracks extraTracks;
    std::vector<std::uint64_t> extraIntegers;
    std::vector<std::uint64_t> extraDoubleBits;
    /// All of it, for its arguments.
    std::string_view bytes;
    LegacyEvent legacy;
    /// It has a time of its own, in a form from before packets had one.
    bool hasObsoleteTime = false;
};

struct Packet {
    /// 0 is the one that recorded.
    std::uint32_t machine = 0;
    std::uint32_t sequence = 0;
    bool followsDrop = false;
    bool clearsState = false;
    bool needsState = false;
    std::optional<std::uint64_t> timestamp;
    /// 0 if it names none.
    std::uint32_t clock = 0;

    std::optional<Defaults> defaults;
    std::vector<InternedText> interned;
    std::vector<ClockReading> snapshot;
    std::optional<Bundle> bundle;
    std::vector<ListedTask> tasks;
    std::string_view kernelRelease;
    std::optional<TrackDescriptor> descriptor;
    std::optional<TrackEvent> event;
    std::optional<StackSample> sample;
    /// A message with the names of a module's addresses.
    std::string_view moduleSymbols;
    /// A `FileDescriptorSet` with the extensions of track events.
    std::string_view extensions;
    /// More packets, laid out like a file.
    std::optional<std::string_view> compressed;
    bool isZstd = false;
    /// It holds a message that is none of the above.
    bool hasUnreadContent = false;
};

/// Unset if the bytes do not parse.
[[nodiscard]] std::optional<Packet> decodePacket(std::string_view bytes);
/// Throws `protozero::exception`.
[[nodiscard]] Bundle decodeBundle(std::string_view bytes);

} // namespace corelane::perfetto
