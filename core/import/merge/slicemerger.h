#pragma once

#include "core/base/idmap.h"
#include "core/base/stringpool.h"
#include "core/import/merge/renumbering.h"
#include "core/trace/slices.h"

#include <set>

namespace corelane {

/// Joins slices, flows and counters. A thread that has slices in several inputs gets one track.
class SliceMerger {
public:
    SliceMerger() { m_categories.intern({}); }

    void add(const Slices &slices, const Renumbering &renumbering);

    std::shared_ptr<const Slices> finish(std::span<const Thread> threads);

private:
    /// Returns where its first slice went.
    SliceRef addTrack(SliceTrack track);

    /// Returns the new index of each slice.
    static std::vector<std::uint32_t> nestAnew(std::vector<Slice> &slices);

    Slices m_merged;
    StringPool m_names;
    StringPool m_categories;
    IdMap<std::uint32_t> m_trackOfThread;
    std::set<std::uint32_t> m_joined;
};

} // namespace corelane
