#pragma once

#include "core/query/query.h"
#include "models/timeline/trackid.h"

namespace corelane {

/// A track with those below it, or a heading over others.
struct LaneGroup {
    enum class Role : std::uint8_t {
        Track,
        Process,
        /// Threads or processes with like names, or the tracks of a core without a lane.
        Pool,
        /// Idle threads, brief processes or a crowd of counters, which never unfold by themselves.
        Minor,
    };

    Role role = Role::Track;
    /// A heading has `TrackKind::Group`, and a name that holds no pid, so that it matches in another run.
    TrackId id;
    /// Empty if the track names itself.
    std::string label;
    std::vector<LaneGroup> children;

    /// What pools are told by.
    std::string name;
    /// Its running time, or 0 without cores.
    Time work = 0;
    bool isIdle = false;
    bool isMainThread = false;
};

struct LaneGroups {
    /// Each with its interrupts, frequency and idle state.
    std::vector<LaneGroup> cores;
    /// The processes, busiest first, each with its main thread first; then what belongs to none.
    std::vector<LaneGroup> others;
};

/// "surfaceflinger" for "/system/bin/surfaceflinger".
[[nodiscard]] std::string programName(const std::string &process);

[[nodiscard]] LaneGroups groupLanes(const Query &query, const Job &job);

} // namespace corelane
