#pragma once

#include "core/trace/span.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace corelane {

/// The event of `perf record --off-cpu`. Its samples are sums of time off the cores, mostly with no time of their own.
inline constexpr std::string_view perfOffCpuEvent = "offcpu-time";

/// The frame that stands for kernel code of which nothing more is known, and the one that ends a broken call chain.
constexpr std::string_view kernelName = "[kernel]";
constexpr std::string_view unknownName = "[unknown]";

/// The path of the kernel's own mapping, and the module of code that a JIT has named.
constexpr std::string_view kernelPath = "[kernel.kallsyms]";
constexpr std::string_view jitName = "[JIT]";

/// Tells a file from another that took its place. All zeros if unknown.
struct FileId {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::uint32_t generation = 0;

    bool operator==(const FileId &) const = default;
};

/// Part of a file, mapped into memory at [start, end).
struct Mapping {
    static constexpr std::uint32_t none = UINT32_MAX;
    static constexpr std::int32_t kernelPid = -1;

    std::uint64_t start = 0;
    std::uint64_t end = 0;
    /// Where `start` lies in the file or, if `offsetIsElfAddress`, among its ELF addresses.
    std::uint64_t offset = 0;
    bool offsetIsElfAddress = false;
    bool isMainExecutable = false;
    std::string path;
    /// Lower-case hex, or empty.
    std::string buildId;
    FileId fileId;
    /// The process that mapped it, or 0 if unknown.
    std::int32_t pid = 0;
    /// For the kernel, the symbol that lay at the address in `offset`. For generated code, the function that it is.
    std::string symbol;

    /// Memory that no binary stands behind, where only a JIT puts code.
    [[nodiscard]] bool isAnonymous() const
    {
        constexpr std::array<std::string_view, 8> kinds{"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                                        "[anon",  "[heap]",    "[stack",         "/memfd:"};
        return buildId.empty()
            && std::ranges::any_of(kinds, [&](std::string_view kind) { return path.starts_with(kind); });
    }

    bool operator==(const Mapping &) const = default;
};

/// Distinct by module and name.
struct Function {
    std::string name;
    /// The base name of the file that holds it, or empty.
    std::string module;

    bool operator==(const Function &) const = default;
};

struct Frame {
    /// Indexes in `Profile::functions` and `Profile::files`.
    std::uint32_t function = 0;
    std::uint32_t file = 0;
    /// 0 if unknown.
    std::uint32_t line = 0;
    /// An index in `Profile::symbols`. It tells apart the overloads and template instances that share a function.
    std::uint32_t symbol = 0;

    bool operator==(const Frame &) const = default;
};

struct Location {
    /// As recorded.
    std::uint64_t address = 0;
    std::uint32_t mapping = Mapping::none;
    /// Looked up minus 1.
    bool isReturnAddress = false;
    /// Innermost first: all but the last are inlined. Empty only until the profile is symbolized.
    std::vector<Frame> frames;

    bool operator==(const Location &) const = default;
};

struct Sample {
    /// 0 and `noThread` unless the profile is `timed`.
    Time time = 0;
    /// Its weight, in the profile's `unit`. Shares, order and widths follow this.
    std::int64_t value = 0;
    std::uint32_t stack = 0;
    ThreadIndex thread = noThread;
    /// Only if the profile `hasPeriods`: how many recorded samples it stands for. It is 0 for time that none covers.
    std::int64_t count = 0;

    bool operator==(const Sample &) const = default;
};

/// What the program said of a sample, such as the request that it served.
struct SampleLabel {
    std::string key;
    std::string value;

    auto operator<=>(const SampleLabel &) const = default;
};

/// Call stacks with a value each, for one event or sample type: CPU samples, instructions, bytes or time.
struct Profile {
    /// The event or sample type, which `--event` chooses by. Empty if the input has only one and no name for it.
    std::string name;
    /// What a value counts: "samples", "instructions", "bytes", "nanoseconds" or the input's own word.
    std::string unit = "samples";
    /// The time between samples, or 0.
    std::int64_t periodNanoseconds = 0;
    /// The samples have times and threads, and are in time order.
    bool timed = false;
    bool hasAddresses = true;
    /// A sample's value is its period: how far the event's counter went since the sample before.
    bool hasPeriods = false;

    std::vector<Mapping> mappings;
    std::vector<Function> functions;
    /// Source files. The first is empty and stands for none.
    std::vector<std::string> files{std::string()};
    /// Mangled names. The first is empty and stands for none.
    std::vector<std::string> symbols{std::string()};
    std::vector<Location> locations;
    /// Distinct lists of indexes in `locations`, leaf first.
    std::vector<std::vector<std::uint32_t>> stacks;
    std::vector<Sample> samples;
    /// Distinct, each sorted. Empty if no sample has a label.
    std::vector<std::vector<SampleLabel>> labelSets;
    /// For each sample an index in `labelSets`, if there are any. A stack then has a sample for each of its sets.
    std::vector<std::uint32_t> sampleLabels;

    /// What a reader must know to trust it, and the modules that `--binary` could supply.
    std::vector<std::string> warnings;
    std::vector<std::string> missingModules;

    bool operator==(const Profile &) const = default;
};

} // namespace corelane
