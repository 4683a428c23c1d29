#pragma once

#include "core/base/stringpool.h"
#include "core/import/diagnostics.h"
#include "core/trace/slices.h"

namespace corelane {

/// Where begins and ends are paired. It becomes a track, or a part of its thread's.
enum class SliceChannel : std::uint32_t {};
/// Stands for a slice whose place is not known until all are sorted and nested.
enum class SliceTag : std::uint32_t { None = UINT32_MAX };

/// A place that a flow passes.
struct FlowPoint {
    /// In the order in which those of one time follow one another.
    enum class Role : std::uint8_t {
        Start,
        /// Goes on from the point before, if there is one.
        Step,
        /// Comes from the point before, as later ones may too.
        Branch,
        End,
    };

    Time time = 0;
    Role role = Role::Step;
    /// Without one, it is in the slice of `channel` that holds `time`, or in the next to begin.
    SliceTag slice = SliceTag::None;
    SliceChannel channel{};
    bool isInNextSlice = false;
};

/// Joins the points that share a key, in time order, into flows.
class FlowBuilder {
public:
    void add(std::string_view key, const FlowPoint &point) { m_points.push_back({m_keys.intern(key), point}); }
    void connect(SliceTag source, SliceTag target) { m_connections.emplace_back(source, target); }

    /// `places` are by tag, and `tracks` by channel. A track past the last stands for none.
    void finish(Slices &slices, std::span<const SliceRef> places, std::span<const std::uint32_t> tracks,
                Diagnostics &diagnostics);

private:
    struct KeyedPoint {
        std::uint32_t key = 0;
        FlowPoint point;
    };

    StringPool m_keys;
    std::vector<KeyedPoint> m_points;
    std::vector<std::pair<SliceTag, SliceTag>> m_connections;
};

} // namespace corelane
