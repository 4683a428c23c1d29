#include "core/import/waits/naming.h"

#include "core/base/stringpool.h"
#include "core/import/waits/sampledwaits.h"
#include "core/symbols/globals.h"
#include "core/trace/futex.h"
#include "core/trace/owncode.h"
#include "core/trace/schedule.h"
#include "core/trace/telltales.h"

#include <fmt/format.h>

#include <map>

namespace corelane {
namespace {

class Namer {
public:
    explicit Namer(Synchronization &synchronization)
        : m_all(synchronization), m_stacks(synchronization.stacks), m_ownFrames(ownFramesOf(m_stacks, true)),
          m_telltales(telltalesOf(m_stacks))
    {
    }

    void nameObjects(const SymbolSearch &search, const Job &job)
    {
        std::vector<DataAddress> addresses;
        addresses.reserve(m_all.objects.size());
        for (const SyncObject &object : m_all.objects)
            addresses.push_back({object.address, object.stack});
        const std::vector<std::string> symbols = globalsAt(addresses, m_stacks, search, job);
        for (std::size_t index = 0; index < symbols.size(); ++index) {
            SyncObject &object = m_all.objects[index];
            if (!object.name.empty())
                continue;
            object.name = symbols[index].empty() ? ownFunctionOf(object.stack) : symbols[index];
            object.isNamedByFunction = symbols[index].empty() && !object.name.empty();
            if (object.name.empty())
                object.name = fmt::format("{:#x}", object.address);
        }
    }

    void classify(Wait &wait)
    {
        if (wait.stack == noIndex)
            return;
        const bool isUnlogged = wait.object == noIndex
            ? wait.kind == WaitKind::Other
            : m_all.objects[wait.object].address == 0 && wait.kind == WaitKind::Other;
        // A stripped Python has no take_gil, but it exports the variable that holds the GIL.
        const bool isGil = wait.object != noIndex && m_all.objects[wait.object].name == "_PyRuntime";
        const Telltale *known = isGil ? &globalInterpreterLock : m_telltales[wait.stack];
        const bool yieldsAtBarrier = known && known->kind == WaitKind::Barrier && wait.kind == WaitKind::Spin
            && wait.ending == WaitEnding::Gate && !wait.isOnLock();
        if (known
            && (isUnlogged || yieldsAtBarrier || (wait.kind == WaitKind::Condition && known->isBuiltOnConditions))) {
            const Telltale &telltale = *known;
            wait.isAtMadeBarrier = telltale.kind == WaitKind::Barrier;
            wait.kind = telltale.kind;
            if (!telltale.lock.empty())
                wait.object = objectNamed(std::string(telltale.lock), {.isLock = true});
            else if (wait.isOnLock() && isUnlogged)
                wait.object = objectNamed(ownFunctionOf(wait.stack), {.isLock = true, .isNamedByFunction = true});
            else if (wait.isOnLock() && wait.object != noIndex)
                m_all.objects[wait.object].isLock = true;
            else if (isUnlogged)
                wait.object = noIndex;
        }
        if (wait.object == noIndex && wait.kind != WaitKind::Spin && !isUnlogged && !yieldsAtBarrier)
            wait.object = callOf(wait.stack);
    }

private:
    [[nodiscard]] std::string ownFunctionOf(std::uint32_t stack) const
    {
        return stack != noIndex && m_ownFrames[stack] ? m_stacks.functions[m_ownFrames[stack]->function].name : "";
    }

    std::uint32_t objectNamed(const std::string &name, SyncObject object)
    {
        const auto [known, isNew] = m_named.try_emplace({name, object.isLock}, std::uint32_t(m_all.objects.size()));
        object.name = name;
        if (isNew)
            m_all.objects.push_back(std::move(object));
        return known->second;
    }

    /// A logged stack begins with the library's stand-in for the call.
    std::uint32_t callOf(std::uint32_t stack)
    {
        const auto [known, isNew] = m_calls.try_emplace(stack, noIndex);
        if (!isNew || m_stacks.stacks[stack].empty()
            || m_stacks.locations[m_stacks.stacks[stack].front()].frames.empty())
            return known->second;
        const Function &function =
            m_stacks.functions[m_stacks.locations[m_stacks.stacks[stack].front()].frames.back().function];
        if (function.module.starts_with("libcorelane_waits") && function.name.find("0x") == std::string::npos)
            known->second = objectNamed(function.name.substr(0, function.name.find("Stream")), {});
        return known->second;
    }

    Synchronization &m_all;
    const Profile &m_stacks;
    std::vector<std::optional<Frame>> m_ownFrames;
    std::vector<const Telltale *> m_telltales;
    std::map<std::pair<std::string, bool>, std::uint32_t> m_named;
    std::map<std::uint32_t, std::uint32_t> m_calls;
};

/// Where only the hand-over of a lock is known, its holder most likely took it where it last waited for it.
void findHolders(Synchronization &all)
{
    std::map<std::pair<ThreadIndex, std::uint32_t>, std::vector<const Wait *>> byThreadAndLock;
    for (const Wait &wait : all.waits) {
        if (wait.isOnLock() && wait.stack != noIndex)
            byThreadAndLock[{wait.thread, wait.object}].push_back(&wait);
    }
    for (Wait &wait : all.waits) {
        if (!wait.isOnLock() || wait.ending != WaitEnding::Gate || !all.holdsOf(wait.object).empty())
            continue;
        const std::vector<const Wait *> &own = byThreadAndLock[{wait.waker, wait.object}];
        const auto next =
            std::ranges::upper_bound(own, wait.released, {}, [](const Wait *any) { return any->span.begin; });
        if (!own.empty())
            wait.wakerStack = (next == own.begin() ? *next : *std::prev(next))->stack;
    }
}

void labelBlocks(Schedule &schedule, const Synchronization &synchronization)
{
    StringPool causes;
    for (const std::string &cause : schedule.blockCauses)
        causes.intern(cause);
    const std::vector<std::string> before = schedule.blockCauses;
    for (ThreadIndex thread = 0; thread < schedule.threads.size(); ++thread) {
        std::span<const Wait> waits = synchronization.waitsOf(thread);
        for (StateChange &change : schedule.threads[thread]) {
            if (change.state != ThreadState::Blocked && change.state != ThreadState::Uninterruptible)
                continue;
            while (!waits.empty() && waits.front().span.end <= change.time)
                waits = waits.subspan(1);
            if (!waits.empty() && waits.front().span.begin <= change.time && waits.front().stack != noIndex)
                change.detail = causes.intern(synchronization.labelOf(waits.front()));
            else if (change.cause() < before.size())
                change.detail = causes.intern(
                    synchronization.isLogged && before[change.cause()] == "sleep" ? "other" : before[change.cause()]);
        }
    }
    schedule.blockCauses.clear();
    for (std::uint32_t index = 0; index < causes.size(); ++index)
        schedule.blockCauses.emplace_back(causes[index]);
}

} // namespace

void symbolizeWithWaits(Trace &trace, const SymbolOptions &options, const Job &job)
{
    Synchronization synchronization = trace.synchronization ? *trace.synchronization : Synchronization();
    trace.profiles.push_back(std::make_shared<const Profile>(std::move(synchronization.stacks)));
    symbolizeTrace(trace, options, job);
    synchronization.stacks = *trace.profiles.back();
    trace.profiles.pop_back();

    const Profile *switches = switchSamplesOf(trace);
    const Profile *samples = timedSamplesOf(trace);
    if (!trace.recorded || (!trace.synchronization && !switches && !samples))
        return;
    addKernelWaits(synchronization, *trace.recorded);
    if (switches)
        addSwitchStacks(synchronization, *switches);
    if (samples)
        addSampledSpins(synchronization, *samples);
    Namer namer(synchronization);
    namer.nameObjects(symbolSearchFor(trace.paths.at(0), options), job);
    for (Wait &wait : synchronization.waits)
        namer.classify(wait);
    nameFutexes(synchronization, *trace.recorded);
    findHolders(synchronization);
    measureWaits(synchronization, *trace.recorded);
    if (synchronization.isLogged || switches) {
        Schedule schedule = *trace.recorded;
        labelBlocks(schedule, synchronization);
        trace.recorded = std::make_shared<const Schedule>(std::move(schedule));
    }
    trace.synchronization = std::make_shared<const Synchronization>(std::move(synchronization));
}

} // namespace corelane
