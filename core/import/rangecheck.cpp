#include "core/import/rangecheck.h"

#include "core/base/limits.h"
#include "core/trace/profile.h"
#include "core/trace/schedule.h"
#include "core/trace/slices.h"
#include "core/trace/synchronization.h"

#include <algorithm>
#include <utility>

namespace corelane {
namespace {

class RangeCheck {
public:
    explicit RangeCheck(const Trace &trace) : m_threads(trace.threads.size())
    {
        check(trace.span);
        for (const SyscallTally &tally : trace.syscalls)
            require(tally.thread < m_threads);
        for (const SystemIds &ids : trace.systemIds)
            require(ids.thread < m_threads);
        for (const ClockSync &sync : trace.clocks) {
            check(sync.time);
            check(sync.value);
        }
        if (trace.recorded)
            check(*trace.recorded);
        if (trace.slices)
            check(*trace.slices);
        for (const std::shared_ptr<const Profile> &profile : trace.profiles)
            check(*profile);
        if (trace.synchronization)
            check(*trace.synchronization);
        require(trace.recorded || !trace.synchronization);
    }

    [[nodiscard]] bool passed() const { return m_passed; }

private:
    void require(bool condition) { m_passed = m_passed && condition; }
    void check(Time time) { require(time >= -limits::time && time <= limits::time); }
    void checkOptionalThread(ThreadIndex thread) { require(thread == noThread || thread < m_threads); }

    void check(Span span)
    {
        check(span.begin);
        check(span.end);
        require(span.begin <= span.end);
    }

    template<class Item>
    void checkDisjoint(const std::vector<Item> &items)
    {
        Time free = -limits::time;
        for (const Item &item : items) {
            check(spanOf(item));
            require(spanOf(item).begin >= std::exchange(free, spanOf(item).end));
        }
    }

    void check(const CoreLane &core, bool countsInstructions)
    {
        check(core.active);
        checkDisjoint(core.runs);
        checkDisjoint(core.waits);
        checkDisjoint(core.unknown);
        checkDisjoint(core.interrupts);
        require(core.instructions.size() == (countsInstructions ? core.runs.size() : 0) && core.statistics.empty());
        for (const Run &run : core.runs)
            require(run.thread < m_threads && run.reason <= EndReason::End);
    }

    void check(const StateChange &change, const Schedule &schedule)
    {
        check(change.time);
        require(change.state <= ThreadState::Unknown);
        if (change.state == ThreadState::Running)
            require(change.detail < schedule.cores.size());
        else if (change.state == ThreadState::Runnable)
            checkOptionalThread(change.detail);
        else if (change.state == ThreadState::Blocked || change.state == ThreadState::Uninterruptible)
            require(change.detail == StateChange::noDetail || change.detail < schedule.blockCauses.size());
    }

    void check(const Schedule &schedule)
    {
        check(schedule.span);
        require(schedule.kind == ScheduleKind::Recorded && schedule.axis <= Axis::Steps
                && schedule.threads.size() == m_threads);
        for (const CoreLane &core : schedule.cores)
            check(core, schedule.countsInstructions);
        for (const std::vector<StateChange> &changes : schedule.threads) {
            require(std::ranges::is_sorted(changes, {}, &StateChange::time));
            for (const StateChange &change : changes)
                check(change, schedule);
        }
        require(std::ranges::is_sorted(schedule.futexWaits, {},
                                       [](const FutexWait &call) { return std::pair(call.thread, call.time); }));
    }

    void check(const Slices &slices)
    {
        for (const SliceTrack &track : slices.tracks) {
            checkOptionalThread(track.thread);
            require(track.kind <= SliceKind::Interrupts);
            for (std::size_t index = 0; index < track.slices.size(); ++index) {
                const Slice &slice = track.slices[index];
                check(slice.span);
                require(slice.name < slices.names.size() && slice.category < slices.categories.size()
                        && slice.arguments < slices.arguments.places.size() && slice.depth <= index
                        && (slice.parent == Slice::noParent || slice.parent < index));
            }
        }
        const std::vector<std::string> &blocks = slices.arguments.blocks;
        require(!blocks.empty() && !slices.arguments.places.empty() && !slices.categories.empty());
        for (const ArgumentSets::Place &place : slices.arguments.places)
            require(place.block < blocks.size() && place.offset <= blocks[place.block].size());
        for (const Flow &flow : slices.flows) {
            for (const SliceRef end : {flow.source, flow.target})
                require(end.track < slices.tracks.size() && end.index < slices.tracks[end.track].slices.size());
        }
        for (const CounterTrack &counter : slices.counters) {
            checkOptionalThread(counter.thread);
            for (const CounterPoint &point : counter.points)
                check(point.time);
        }
    }

    void check(const Profile &profile)
    {
        for (const Location &location : profile.locations) {
            require(location.mapping == Mapping::none || location.mapping < profile.mappings.size());
            for (const Frame &frame : location.frames)
                require(frame.function < profile.functions.size() && frame.file < profile.files.size()
                        && frame.symbol < profile.symbols.size());
        }
        for (const std::vector<std::uint32_t> &stack : profile.stacks)
            require(stack.empty() || std::ranges::max(stack) < profile.locations.size());
        require(profile.sampleLabels.size() == (profile.labelSets.empty() ? 0 : profile.samples.size()));
        require(profile.sampleLabels.empty() || std::ranges::max(profile.sampleLabels) < profile.labelSets.size());
        __int128_t magnitudes = 0;
        for (const Sample &sample : profile.samples) {
            check(sample.time);
            checkOptionalThread(sample.thread);
            magnitudes += sample.value < 0 ? -__int128_t(sample.value) : sample.value;
            require(sample.count >= 0 && sample.count <= UINT32_MAX);
            require(sample.stack < profile.stacks.size() && magnitudes <= INT64_MAX);
        }
    }

    void check(const Synchronization &all)
    {
        check(all.stacks);
        const auto isOptionalIndex = [](std::uint32_t index, std::size_t count) {
            return index == noIndex || index < count;
        };
        const auto isStack = [&](std::uint32_t index) { return isOptionalIndex(index, all.stacks.stacks.size()); };
        require(all.gates <= all.waits.size() + all.posts.size() && std::ranges::is_sorted(all.waits, {}, &Wait::thread)
                && std::ranges::is_sorted(all.holds, {}, &Hold::object));
        for (const Wait &wait : all.waits) {
            check(wait.span);
            for (const Time time : {wait.blocked, wait.spun, wait.released})
                check(time);
            checkOptionalThread(wait.waker);
            require(wait.thread < m_threads && isStack(wait.stack) && isStack(wait.wakerStack)
                    && isOptionalIndex(wait.object, all.objects.size()) && wait.kind <= WaitKind::Other
                    && (wait.gate == noIndex ? wait.ending != WaitEnding::Gate : wait.gate < all.gates));
        }
        for (const Hold &hold : all.holds) {
            check(hold.span);
            require(hold.thread < m_threads && hold.object < all.objects.size() && isStack(hold.stack));
        }
        for (const Post &post : all.posts)
            require(post.thread < m_threads && post.gate < all.gates && isStack(post.stack));
        for (const SyncObject &object : all.objects)
            require(isStack(object.stack));
    }

    std::size_t m_threads;
    bool m_passed = true;
};

} // namespace

bool isInRange(const Trace &trace)
{
    return RangeCheck(trace).passed();
}

} // namespace corelane
