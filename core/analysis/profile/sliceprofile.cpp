#include "core/analysis/profile/sliceprofile.h"

#include "core/analysis/slices/sliceselection.h"
#include "core/base/idmap.h"
#include "core/base/text.h"

#include <deque>

namespace corelane {
namespace {

/// Every stack of a profile is spelt out, so nesting without a bound would take memory by its square.
constexpr std::size_t sliceStackFrames = 1024;

/// Gives each moment of a track to the stack of its open slices.
class SliceStackSweep {
public:
    void open(std::uint32_t name, Span span)
    {
        advanceTo(span.begin);
        if (span.empty())
            return;
        m_beyond.push_back({span.end, name});
        fillLevels();
    }

    void advanceTo(Time time)
    {
        while (!m_levels.empty() && m_now < time) {
            Time until = std::min(time, m_levels.back().firstEnd);
            std::uint32_t node = m_levels.back().node;
            if (!m_beyond.empty()) {
                until = std::min(until, m_beyond.back().end);
                node = childOf(node, m_beyond.back().name);
                m_hasCutStacks |= m_beyond.size() > 1;
            }
            addSelf(node, until - m_now);
            m_now = until;
            dropEnded();
        }
        m_now = time;
    }

    /// For a track on which each slice's stack is that of its parents.
    void addTrees(const SliceSelection &selection, std::uint32_t track)
    {
        std::vector<std::uint32_t> path{0};
        const auto enter = [&](const SlicePlace & /*place*/, const Slice &slice, Span /*clipped*/) {
            m_hasCutStacks |= path.size() > sliceStackFrames;
            path.push_back(childOf(path[std::min(path.size(), sliceStackFrames) - 1], slice.name));
        };
        selection.walkTrees(track, enter, [&](const Slice & /*slice*/, Time self) {
            addSelf(path.back(), self);
            path.pop_back();
        });
    }

    [[nodiscard]] Profile profile(const std::vector<std::string> &names, const Job &job) const
    {
        Profile profile{.unit = "nanoseconds", .hasAddresses = false};
        std::vector<std::uint32_t> locationOfName(names.size(), unset);
        for (const Node &leaf : m_nodes) {
            job.checkStop();
            if (leaf.self == 0)
                continue;
            profile.samples.push_back({.value = leaf.self, .stack = std::uint32_t(profile.stacks.size())});
            std::vector<std::uint32_t> &stack = profile.stacks.emplace_back();
            for (const Node *node = &leaf; node->parent != unset; node = &m_nodes[node->parent]) {
                std::uint32_t &location = locationOfName[node->name];
                if (location == unset) {
                    location = std::uint32_t(profile.locations.size());
                    profile.functions.push_back({.name = names[node->name]});
                    profile.locations.push_back({.frames = {{.function = location}}});
                }
                stack.push_back(location);
            }
        }
        if (m_room == 0)
            profile.warnings.emplace_back(
                "The slices add up to more than 292 years, and the rest is left out. Check their times.");
        if (m_hasCutStacks)
            profile.warnings.push_back("Slices nest more than " + formatCount(sliceStackFrames)
                                       + " deep. Of those below that depth, stacks show only the innermost.");
        return profile;
    }

private:
    static constexpr std::uint32_t unset = UINT32_MAX;

    struct Node {
        std::uint32_t parent = unset;
        std::uint32_t name = 0;
        Time self = 0;
    };

    struct Level {
        OpenSlice slice;
        /// The earliest end of this level and those that it lies in.
        Time firstEnd = 0;
        std::uint32_t node = 0;
    };

    void addSelf(std::uint32_t node, Time time)
    {
        const Time counted = std::min(time, m_room);
        m_nodes[node].self += counted;
        m_room -= counted;
    }

    std::uint32_t childOf(std::uint32_t parent, std::uint32_t name)
    {
        const auto [child, isNew] =
            m_children.try_emplace(std::uint64_t(parent) << 32 | name, std::uint32_t(m_nodes.size()));
        if (isNew)
            m_nodes.push_back({parent, name});
        return child->second;
    }

    void fillLevels()
    {
        for (; !m_beyond.empty() && m_levels.size() + 1 < sliceStackFrames; m_beyond.pop_front()) {
            const OpenSlice slice = m_beyond.front();
            const Level outer = m_levels.empty() ? Level{.firstEnd = INT64_MAX} : m_levels.back();
            if (slice.end > m_now)
                m_levels.push_back({slice, std::min(slice.end, outer.firstEnd), childOf(outer.node, slice.name)});
        }
    }

    /// Slices that outlive the one that they were opened in move up to its parent.
    void dropEnded()
    {
        while (!m_beyond.empty() && m_beyond.back().end <= m_now)
            m_beyond.pop_back();
        for (; !m_levels.empty() && m_levels.back().firstEnd <= m_now; m_levels.pop_back()) {
            if (m_levels.back().slice.end > m_now)
                m_beyond.push_front(m_levels.back().slice);
        }
        fillLevels();
    }

    std::vector<Node> m_nodes{Node()};
    IdMap<std::uint32_t> m_children;
    /// The open slices, oldest first: those that have a frame of their own, then the rest.
    std::vector<Level> m_levels;
    std::deque<OpenSlice> m_beyond;
    Time m_now = 0;
    /// What may still be added before the sum of the profile's values would overflow.
    Time m_room = INT64_MAX;
    bool m_hasCutStacks = false;
};

} // namespace

Profile profileOfSlices(const Query &query, const Job &job)
{
    SliceStackSweep sweep;
    const SliceSelection selection(query, job);
    for (const std::uint32_t track : selection.programTracks()) {
        if (!query.events().slices->tracks[track].newestOwnsTime) {
            sweep.addTrees(selection, track);
            continue;
        }
        selection.forEachIn(track, [&](const SlicePlace & /*place*/, const Slice &slice, Span clipped) {
            sweep.open(slice.name, clipped);
        });
        sweep.advanceTo(limits::time);
    }
    const std::vector<std::string> noNames;
    Profile profile = sweep.profile(query.events().slices ? query.events().slices->names : noNames, job);
    if (std::string note = sliceRangeNote(query); !note.empty())
        profile.warnings.push_back(std::move(note));
    return profile;
}

} // namespace corelane
