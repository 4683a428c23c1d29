#pragma once

#include "core/trace/span.h"

#include <array>
#include <string>

namespace corelane {

/// Each kind has one renderer in `views/tracks`, registered under its entry of `trackKindNames`.
/// Those before `Group` have an index and never a name. Those from `Lock` on are listed only while they are pinned.
enum class TrackKind : std::uint8_t {
    None,
    Heading,
    Running,
    Core,
    CriticalPath,
    Group,
    Thread,
    Slices,
    Counter,
    Lock,
    Result
};
inline constexpr std::array trackKindNames{"none",   "heading", "running", "core", "critical-path", "group",
                                           "thread", "slices",  "counter", "lock", "result"};

/// Names a track of the timeline, for pins, folds and the selection.
struct TrackId {
    TrackKind kind = TrackKind::None;
    /// The position of the core, thread, slice track or counter in the schedule or trace.
    std::uint32_t index = 0;
    /// Names a track that has no such position.
    std::string name;

    auto operator<=>(const TrackId &) const = default;
};

[[nodiscard]] inline std::vector<TrackId> tracksOfThreads(std::span<const ThreadIndex> threads)
{
    std::vector<TrackId> tracks;
    for (const ThreadIndex thread : threads)
        tracks.push_back({TrackKind::Thread, thread});
    return tracks;
}

} // namespace corelane
