#include "core/analysis/slicetotals.h"

#include "core/base/limits.h"
#include "core/base/text.h"

#include <tsl/robin_map.h>

#include <deque>

namespace corelane {
namespace {

/// Every stack of a profile is spelt out, so nesting without a bound would take memory by its square.
constexpr std::size_t sliceStackFrames = 1024;
constexpr std::uint32_t slicesBetweenStopChecks = 4096;

/// The sum over many threads of times that are each within the limit may not be.
void addSaturating(Time &sum, Time length)
{
    if (__builtin_add_overflow(sum, length, &sum))
        sum = INT64_MAX;
}

/// The slices that a query asks about.
class SliceSelection {
public:
    SliceSelection(const Query &query, const Job &job) : m_query(query), m_job(job)
    {
        if (query.range && slicesAreOnAxis(query)) {
            m_bounds = query.span();
            m_window = query.window();
        }
    }

    /// Calls `visit(place, name, clipped span)` track by track in opening order, and `endTrack` after each track.
    template<class Visit, class EndTrack>
    void forEach(Visit visit, EndTrack endTrack) const
    {
        if (!m_query.trace->slices || m_window.empty())
            return;
        const std::vector<SliceTrack> &tracks = m_query.trace->slices->tracks;
        for (std::uint32_t track = 0; track < tracks.size(); ++track) {
            if (!m_query.includes(tracks[track].thread))
                continue;
            const std::vector<Slice> &slices = tracks[track].slices;
            for (std::uint32_t index = 0; index < slices.size() && slices[index].span.begin < m_window.end; ++index) {
                if (index % slicesBetweenStopChecks == 0)
                    m_job.checkStop();
                const Span span = slices[index].span;
                if (span.end > m_window.begin || span.begin >= m_window.begin)
                    visit(SlicePlace{span, tracks[track].thread, track, index}, slices[index].name,
                          span.clippedTo(m_bounds));
            }
            endTrack();
        }
    }

private:
    const Query &m_query;
    const Job &m_job;
    Span m_bounds{-limits::time, limits::time};
    Span m_window{-limits::time, limits::time + 1};
};

struct OpenSlice {
    Time end = 0;
    std::uint32_t name = 0;
};

/// Gives each moment of a track to its newest open slice. One that ends beneath another stays until it surfaces.
class SelfTimeSweep {
public:
    explicit SelfTimeSweep(std::vector<SliceTotals> &totals) : m_totals(totals) {}

    void open(std::uint32_t name, Span span)
    {
        advanceTo(span.begin);
        m_open.push_back({span.end, name});
    }

    void advanceTo(Time time)
    {
        for (; !m_open.empty(); m_open.pop_back()) {
            const OpenSlice &newest = m_open.back();
            if (const Time until = std::min(newest.end, time); until > m_now) {
                addSaturating(m_totals[newest.name].self, until - m_now);
                m_now = until;
            }
            if (newest.end > time)
                break;
        }
        m_now = time;
    }

private:
    std::vector<SliceTotals> &m_totals;
    std::vector<OpenSlice> m_open;
    Time m_now = 0;
};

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
            addSaturating(m_nodes[node].self, until - m_now);
            m_now = until;
            dropEnded();
        }
        m_now = time;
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

    std::uint32_t childOf(std::uint32_t parent, std::uint32_t name)
    {
        const auto [child, isNew] = m_children.try_emplace(mixed(parent, name), std::uint32_t(m_nodes.size()));
        if (isNew)
            m_nodes.push_back({parent, name});
        return child->second;
    }

    /// One to one, and with the parent in the low bits that the map looks at.
    static std::uint64_t mixed(std::uint64_t parent, std::uint32_t name)
    {
        return parent << 32 | std::uint32_t(name + parent * 0x9e3779b1);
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
    tsl::robin_map<std::uint64_t, std::uint32_t> m_children;
    /// The open slices, oldest first: those that have a frame of their own, then the rest.
    std::vector<Level> m_levels;
    std::deque<OpenSlice> m_beyond;
    Time m_now = 0;
    bool m_hasCutStacks = false;
};

} // namespace

std::string lacksSlices(const Query &query)
{
    const std::shared_ptr<const Slices> &slices = query.trace->slices;
    if (slices && std::ranges::any_of(slices->tracks, [](const SliceTrack &track) { return !track.slices.empty(); }))
        return {};
    return "This input has no slices. Mark your program's phases with the phase tracer, <ppaml/tracer.h>, or open an "
           "OTF, OTF2, Chrome JSON, Perfetto or Fuchsia trace.";
}

std::string sliceRangeNote(const Query &query)
{
    if (!query.range || slicesAreOnAxis(query))
        return {};
    return "Slices are timed by the trace's own clock, so a range of steps does not apply: these figures cover the "
           "whole trace. Choose the recorded schedule to restrict them.";
}

std::vector<SliceTotals> sliceTotals(const Query &query, const Job &job)
{
    struct Coverage {
        std::uint32_t track = UINT32_MAX;
        Time until = 0;
    };
    const std::size_t nameCount = query.trace->slices ? query.trace->slices->names.size() : 0;
    std::vector<SliceTotals> totals(nameCount);
    std::vector<Coverage> covered(nameCount);
    SelfTimeSweep sweep(totals);
    const auto add = [&](const SlicePlace &place, std::uint32_t name, Span clipped) {
        SliceTotals &named = totals[name];
        named.name = name;
        if (named.calls++ == 0 || place.span.length() > named.longest.span.length())
            named.longest = place;
        const Time from =
            covered[name].track == place.track ? std::max(covered[name].until, clipped.begin) : clipped.begin;
        covered[name] = {place.track, std::max(from, clipped.end)};
        addSaturating(named.total, covered[name].until - from);
        sweep.open(name, clipped);
    };
    SliceSelection(query, job).forEach(add, [&] { sweep.advanceTo(limits::time); });

    std::erase_if(totals, [](const SliceTotals &named) { return named.calls == 0; });
    std::ranges::sort(totals, [&](const SliceTotals &a, const SliceTotals &b) {
        const std::vector<std::string> &names = query.trace->slices->names;
        return a.total != b.total ? a.total > b.total : names[a.name] < names[b.name];
    });
    return totals;
}

std::vector<SlicePlace> slicesNamed(const Query &query, std::string_view name, const Job &job)
{
    if (!query.trace->slices)
        return {};
    const std::vector<std::string> &names = query.trace->slices->names;
    const auto wanted = std::uint32_t(std::ranges::find(names, name) - names.begin());
    std::vector<SlicePlace> places;
    const auto collect = [&](const SlicePlace &place, std::uint32_t number, Span /*clipped*/) {
        if (number == wanted)
            places.push_back(place);
    };
    SliceSelection(query, job).forEach(collect, [] {});
    std::ranges::stable_sort(places, {}, [](const SlicePlace &place) { return place.span.begin; });
    return places;
}

Profile profileOfSlices(const Query &query, const Job &job)
{
    SliceStackSweep sweep;
    const auto open = [&](const SlicePlace & /*place*/, std::uint32_t name, Span clipped) {
        sweep.open(name, clipped);
    };
    SliceSelection(query, job).forEach(open, [&] { sweep.advanceTo(limits::time); });
    const std::vector<std::string> noNames;
    Profile profile = sweep.profile(query.trace->slices ? query.trace->slices->names : noNames, job);
    if (std::string note = sliceRangeNote(query); !note.empty())
        profile.warnings.push_back(std::move(note));
    return profile;
}

} // namespace corelane
