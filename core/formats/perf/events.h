#pragma once

#include "core/io/cursor.h"

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace corelane::perf {

enum class RecordType : std::uint32_t {
    Mmap = 1,
    Lost = 2,
    Comm = 3,
    Exit = 4,
    Fork = 7,
    Sample = 9,
    Mmap2 = 10,
    LostSamples = 13,
    Switch = 14,
    SwitchCpuWide = 15,
    KernelSymbol = 17,
    /// From here on, the types are perf's own and not the kernel's.
    HeaderAttr = 64,
    TracingData = 66,
    BuildId = 67,
    Auxtrace = 71,
    EventUpdate = 78,
    HeaderFeature = 80,
    Compressed = 81,
    Compressed2 = 83,
};

/// Lets a second reading of the recording find a record again.
struct RecordPlace {
    /// Counts the records before it.
    std::uint64_t number = 0;
    /// Where it lies in the file if reading can start there, else 0.
    std::uint64_t offset = 0;
};

/// Whose registers a sample has.
enum class Architecture : std::uint8_t { Other, X86, Arm64 };

struct Record {
    RecordType type{};
    std::uint16_t misc = 0;
    Cursor body;
    RecordPlace place;
    /// So many bytes at the end of a sample were not read, as they may be only its stack dump.
    std::size_t omittedBytes = 0;
};

/// A longer period is damage. This leaves room for over three days of nanoseconds.
constexpr std::uint64_t longestPeriod = std::uint64_t(1) << 48;

/// The parts of a `perf_event_attr` that say how its records are laid out and what they count.
struct Attr {
    std::uint32_t type = 0;
    std::uint64_t config = 0;
    std::uint64_t sampleType = 0;
    std::uint64_t readFormat = 0;
    /// Nanoseconds between samples, or 0 if they do not follow time.
    std::int64_t interval = 0;
    /// Of samples that do not have their own.
    std::int64_t period = 1;
    bool hasTrailers = false;
    bool excludesKernel = false;
    bool isPrecise = false;
    /// Of its times, unless that is the kernel's own, which no program can read.
    std::optional<std::int32_t> clockId;
    std::uint64_t branchSampleType = 0;
    /// A bit for each register that a sample has, by the numbers of the `architecture`.
    std::uint64_t userRegisters = 0;
    Architecture architecture = Architecture::Other;
    /// Empty unless the file gives one.
    std::string name;

    /// cpu-clock or task-clock, whose periods are nanoseconds.
    [[nodiscard]] bool isClock() const;
    /// Which type of core of a hybrid CPU counts it, or 0.
    [[nodiscard]] std::uint64_t coreType() const;
    [[nodiscard]] bool isTracepoint() const;
    [[nodiscard]] bool hasTimes() const;
    /// As with `--call-graph dwarf` and `--call-graph lbr`.
    [[nodiscard]] bool hasStackDumps() const;
    [[nodiscard]] bool hasBranchStacks() const;
};

/// The thread that was running when a record was written, where and when.
struct Origin {
    /// 0 is idle, and -1 a thread that is unknown or has lost its id in exiting.
    std::int32_t pid = -1;
    std::int32_t tid = -1;
    std::optional<std::uint32_t> cpu;
    /// 0 if the record has none.
    std::uint64_t time = 0;
};

struct CounterReading {
    std::uint64_t value = 0;
    std::uint64_t id = 0;
};

struct SampleFields {
    Origin origin;
    std::uint16_t misc = 0;
    std::optional<std::uint64_t> address;
    std::int64_t period = 1;
    std::vector<CounterReading> readings;
    Cursor callChain{{}};
    Cursor raw{{}};
    /// Three words each: from, to and flags.
    Cursor branches{{}};
    /// 0 for a thread of the kernel, which has no user registers.
    std::uint64_t registerAbi = 0;
    Cursor registers{{}};
    /// Empty if the record has `omittedBytes`.
    std::string_view stack;
    RecordPlace place;
};

/// The events of a recording. Whatever reads a record here throws `Overrun` if it is too short.
class Events {
public:
    /// `attr` holds as many bytes as the attr's own size says, or more; it is moved past them.
    void add(Cursor &attr, std::endian order);
    void addIds(std::size_t event, Cursor ids);
    /// From the feature that describes all events, and from a record that updates one.
    void readNames(Cursor descriptions);
    void readUpdate(Cursor update);
    /// Until this is known, each event's is guessed from its set of registers.
    void setArchitecture(Architecture architecture);

    [[nodiscard]] std::size_t size() const { return m_attrs.size(); }
    [[nodiscard]] bool hasStackDumps() const { return std::ranges::any_of(m_attrs, &Attr::hasStackDumps); }
    [[nodiscard]] const Attr &operator[](std::size_t index) const { return m_attrs[index]; }
    /// The event that wrote a record. There must be one.
    [[nodiscard]] std::size_t indexOf(const Record &record) const;
    [[nodiscard]] std::optional<std::size_t> indexOfId(std::uint64_t id) const;

private:
    std::vector<Attr> m_attrs;
    std::optional<Architecture> m_architecture;
    std::unordered_map<std::uint64_t, std::size_t> m_indexById;
};

[[nodiscard]] SampleFields readSample(const Attr &attr, const Record &record);
/// Cuts the trailer off any other record of the kernel's. One that perf made up names no thread, CPU or time.
[[nodiscard]] Origin takeTrailer(const Attr &attr, Cursor &body);
/// Up to the next NUL, which is passed over, or to the end.
std::string_view readText(Cursor &cursor);

} // namespace corelane::perf
