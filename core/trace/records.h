#pragma once

#include "core/trace/span.h"

#include <bit>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

namespace corelane {

/// A drmemtrace's own numbers. Those from 2 to 9, 27 and from 32 to 46 are kinds of prefetch.
enum class RecordType : std::uint16_t {
    Load = 0,
    Store = 1,
    Prefetch = 2,
    Instruction = 10,
    DirectJump = 11,
    IndirectJump = 12,
    ConditionalJump = 13,
    DirectCall = 14,
    IndirectCall = 15,
    Return = 16,
    /// `size` more instructions, each right after the last. The bytes of `value` are their lengths.
    Bundle = 17,
    InstructionFlush = 18,
    InstructionFlushEnd = 19,
    DataFlush = 20,
    DataFlushEnd = 21,
    Thread = 22,
    ThreadExit = 23,
    Process = 24,
    Header = 25,
    Footer = 26,
    /// `size` is a `Marker`.
    Marker = 28,
    /// A further turn of a `rep` instruction.
    NonFetched = 29,
    /// Only in files: a `RecordStream` delivers it as `Instruction` or `NonFetched`.
    MaybeFetched = 30,
    Sysenter = 31,
    /// `size` bytes of the next instruction.
    Encoding = 47,
    TakenJump = 48,
    UntakenJump = 49,
    Last = UntakenJump,
};

enum class Marker : std::uint16_t {
    KernelEvent = 0,
    KernelReturn = 1,
    Timestamp = 2,
    Cpu = 3,
    FunctionId = 4,
    ReturnAddress = 5,
    Argument = 6,
    ReturnValue = 7,
    FileType = 9,
    CacheLineSize = 10,
    InstructionCount = 11,
    Version = 12,
    Window = 14,
    PageSize = 18,
    ChunkInstructions = 20,
    /// The first timestamp and the first CPU after it repeat earlier ones.
    ChunkFooter = 21,
    RecordOrdinal = 22,
    FilterEnd = 23,
    Syscall = 25,
    MaybeBlocking = 26,
    SyscallTraceStart = 27,
    SyscallTraceEnd = 28,
    BranchTarget = 29,
    SyscallFailed = 30,
    DirectSwitch = 31,
    CoreWait = 32,
    CoreIdle = 33,
    ContextSwitchStart = 34,
    ContextSwitchEnd = 35,
    Unschedule = 37,
    Schedule = 38,
    Timeout = 39,
    SignalNumber = 40,
    HardwareEvent = 43,
    HardwareReturn = 44,
};

/// The bits of a `Marker::FileType`.
namespace filetype {
inline constexpr std::uint64_t filtered = 0x1;
inline constexpr std::uint64_t noData = 0x4;
inline constexpr std::uint64_t aarch64 = 0x8;
inline constexpr std::uint64_t arm = 0x10;
inline constexpr std::uint64_t x86 = 0x20;
inline constexpr std::uint64_t x64 = 0x40;
inline constexpr std::uint64_t instructionsFiltered = 0x80;
inline constexpr std::uint64_t dataFiltered = 0x100;
inline constexpr std::uint64_t coreSharded = 0x10000;
inline constexpr std::uint64_t syntheticIsa = 0x20000;
} // namespace filetype

/// The value of an unknown CPU, and the tid of an idle core.
inline constexpr std::uint64_t noRecordValue = UINT64_MAX;

/// As it lies in a 64-bit trace. The records of a 32-bit one are widened to it.
struct [[gnu::packed]] Record {
    RecordType type = RecordType::Load;
    std::uint16_t size = 0;
    std::uint64_t value = 0;

    [[nodiscard]] bool is(Marker marker) const { return type == RecordType::Marker && Marker(size) == marker; }

    bool operator==(const Record &) const = default;
};
static_assert(sizeof(Record) == 12 && std::endian::native == std::endian::little);

/// One fetched instruction at pc `value`, unless `size` is 0: that only gives the pc of a filtered access.
[[nodiscard]] constexpr bool isInstruction(RecordType type)
{
    return (type >= RecordType::Instruction && type <= RecordType::Return) || type == RecordType::Sysenter
        || type == RecordType::TakenJump || type == RecordType::UntakenJump;
}

[[nodiscard]] constexpr bool isPrefetch(RecordType type)
{
    const auto number = unsigned(type);
    return (number >= 2 && number <= 9) || number == 27 || (number >= 32 && number <= 46);
}

/// How far a record moves its thread's instruction ordinal.
[[nodiscard]] constexpr int instructionsIn(const Record &record)
{
    if (record.type == RecordType::Bundle)
        return std::min<int>(record.size, sizeof record.value);
    return isInstruction(record.type) && record.size != 0 ? 1 : 0;
}

/// One trace file.
struct RecordInput {
    std::filesystem::path path;
    /// The index of its path in `Trace::paths`, which is the id of its job.
    std::uint32_t workload = 0;
    std::uint64_t version = 0;
    std::uint64_t fileType = 0;
    /// The parts that can be inflated apart from one another.
    std::uint32_t chunks = 0;
};

/// Consecutive records of one thread in one chunk. What precedes an input's first thread counts as that thread's.
struct RecordExtent {
    std::uint32_t input = 0;
    std::uint32_t chunk = 0;
    /// How many of the chunk's records come first. Above 0 only where threads share an input.
    std::int64_t offset = 0;
    std::int64_t records = 0;
    std::int64_t instructions = 0;
    /// How many of the thread's records and instructions lie in earlier extents.
    std::int64_t firstRecord = 0;
    std::int64_t firstInstruction = 0;
    /// A chunk footer precedes it, and the first timestamp or CPU marker that comes is a repeat.
    bool repeatsTimestamp = false;
    bool repeatsCpu = false;

    bool operator==(const RecordExtent &) const = default;
};

/// Every record of an input from some chunk on, up to its end or its damage. Few streams keep a file open between
/// calls, so any number may exist at once; one of a zip or gzip holds about 150 KiB.
class RecordStream {
public:
    RecordStream() = default;
    virtual ~RecordStream() = default;
    RecordStream(const RecordStream &) = delete;
    RecordStream &operator=(const RecordStream &) = delete;

    /// Fills `batch` unless the records run out, and returns how many it wrote: 0 only at the end. Batches of 16,384
    /// and more inflate fastest. Throws `FileError` if the file has changed or gone since it was indexed.
    virtual std::size_t read(std::span<Record> batch) = 0;
};

/// Reads a trace's records again. Any thread may call it.
class RecordSource {
public:
    RecordSource() = default;
    virtual ~RecordSource() = default;
    RecordSource(const RecordSource &) = delete;
    RecordSource &operator=(const RecordSource &) = delete;

    /// By workload, then by name. In a core-sharded trace, each is the core of that index.
    [[nodiscard]] virtual std::span<const RecordInput> inputs() const = 0;
    /// In the order in which the thread ran them, so both ordinals ascend. None is empty.
    [[nodiscard]] virtual std::span<const RecordExtent> extentsOf(ThreadIndex thread) const = 0;
    /// The stream may outlive this source.
    [[nodiscard]] virtual std::unique_ptr<RecordStream> open(std::uint32_t input, std::uint32_t chunk) const = 0;
};

} // namespace corelane
