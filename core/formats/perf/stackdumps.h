#pragma once

#include "core/formats/perf/events.h"
#include "core/symbols/addresshistory.h"
#include "core/symbols/symbolsearch.h"
#include "core/symbols/unwinder.h"

// The samples of `perf record --call-graph dwarf` carry kilobytes of stack each. They are not kept: once the mappings
// of all times are known, children read the recording again, and each unwinds a share of the samples.
namespace corelane::perf {

/// Unset unless the sample has a stack and the registers of a 64-bit process of x86-64 or AArch64.
[[nodiscard]] std::optional<StackDump> stackDumpOf(const Attr &attr, const SampleFields &sample);

/// A sample for which `stackDumpOf` gave one.
struct DumpedSample {
    RecordPlace place;
    Moment moment;
    std::int32_t pid = 0;
    Architecture architecture = Architecture::Other;
};

struct UnwindReport {
    std::vector<std::string> warnings;
    /// Each binary that was needed was found by its build ID, so the stacks will be the same next time.
    bool isRepeatable = true;
};

/// Gets a sample's index and its callers, as entries of a call chain. It is called by one worker at a time, perhaps
/// twice for a sample, and not at all for one that could not be read again.
using TakeCallers = std::function<void(std::size_t sample, std::span<const std::uint64_t> callers)>;

/// `samples` are in the order of the recording.
[[nodiscard]] UnwindReport unwindSamples(const std::filesystem::path &recording, std::span<const DumpedSample> samples,
                                         const AddressHistory &history, const SymbolSearch &search,
                                         const TakeCallers &take, const Job &job);

} // namespace corelane::perf
