#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace corelane {

/// Settings that single tables and charts read. A new one needs a member here and an entry in
/// `analysisOptionList`, and nothing else.
struct AnalysisOptions {
    /// The core counts of a sweep. Empty means powers of two up to the number of threads.
    std::vector<std::int64_t> sweepCores;
    /// A sweep predicts, unless this is set or the schedule is a simulated one.
    bool sweepSimulates = false;
    /// A simulated sweep runs every thread to its end unless the user gave `--exit-if-fraction-left`.
    bool sweepStopsEarly = false;
    std::int64_t cacheBytes = 32 << 10;
    std::int64_t cacheWays = 8;
    std::int64_t cacheLineBytes = 64;
    /// What a row of `functions` is: "function", "symbol", "line", "module", "process" or "thread".
    std::string groupBy = "function";
    /// The event or sample type whose profile is shown. Empty means the trace's first.
    std::string event;
    /// "KEY=VALUE". A sample counts if it has one of the values for each key.
    std::vector<std::string> labels;
    /// The field of a heap profile that its stacks are weighed by.
    std::string heapMetric = "total_size";
    /// The slice name that a histogram shows, or the text that a flame graph highlights.
    std::string name;
    /// How `switches` is split: "cause", "thread" or "syscall".
    std::string switchesBy = "cause";
    /// In `functions`, inlined code counts for the function that it was compiled into, as in `perf report`.
    bool ignoresInlining = false;
    /// A flame graph grows from the leaves.
    bool inverted = false;

    bool operator==(const AnalysisOptions &) const = default;
};

/// One of those settings, as the command line, saved views and the cache of profiles all see it.
struct AnalysisOption {
    using Whole = std::int64_t AnalysisOptions::*;
    using Text = std::string AnalysisOptions::*;
    using Switch = bool AnalysisOptions::*;
    /// Its flag may repeat.
    using List = std::vector<std::string> AnalysisOptions::*;

    std::string_view flag;
    /// What stands for the value in `--help`, unless there are `choices`. "BYTES" takes a suffix, as in 32K.
    std::string_view placeholder;
    std::string_view help;
    std::variant<Whole, Text, Switch, List> member;
    std::vector<std::string> choices;
    /// False if `profileOf` gives the same stacks whatever its value.
    bool changesProfile = true;
};

/// All but those of a sweep, which `--cores` and the scheduler's options set.
[[nodiscard]] std::span<const AnalysisOption> analysisOptionList();

/// The command-line words that give these options, leaving out defaults.
[[nodiscard]] std::vector<std::string> argumentsFor(const AnalysisOptions &options);
/// `options`, with each that it leaves at its default taken from `fallback`.
[[nodiscard]] AnalysisOptions withFallback(AnalysisOptions options, const AnalysisOptions &fallback);
/// Whether both agree in every option that `changesProfile`.
[[nodiscard]] bool giveSameProfile(const AnalysisOptions &first, const AnalysisOptions &second);

} // namespace corelane
