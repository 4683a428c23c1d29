#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace corelane {

/// The settings of a simulated schedule. The defaults are those of DynamoRIO's own scheduler.
struct SchedulerOptions {
    std::int64_t cores = 4;
    std::int64_t quantum = 20'000'000;
    std::int64_t blockingSwitchUs = 600;
    std::int64_t syscallSwitchUs = 30'000'000;
    double blockScale = 0.1;
    std::int64_t blockMaxUs = 2500;
    double timeUnitsPerUs = 1000;
    std::int64_t migrationThresholdUs = 500;
    std::int64_t rebalancePeriodUs = 50'000;
    std::int64_t stealPeriod = 10'000;
    double exitIfFractionLeft = 0.1;
    std::int64_t layoutSeed = 1;
    bool roundRobin = false;
    bool ignoreTimestamps = false;
    bool noDirectSwitches = false;
    bool infiniteTimeouts = false;
    /// By tid, in every workload that has it.
    std::map<std::int64_t, int> priorities;
    std::map<std::int64_t, std::vector<std::int64_t>> bindings;

    bool operator==(const SchedulerOptions &) const = default;
};

} // namespace corelane
