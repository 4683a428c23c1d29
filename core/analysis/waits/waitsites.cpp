#include "core/analysis/waits/waitsites.h"

#include "core/query/tablekind.h"
#include "core/trace/owncode.h"

#include <fmt/format.h>

#include <map>
#include <utility>

namespace corelane {
namespace {

constexpr std::string_view howToLogWaits = "Record the program's own calls with: corelane record -- COMMAND";

/// A wait for work or for a thread's end is never critical: what it waited for is.
bool keepsThreadBack(const Wait &wait)
{
    return wait.isOnLock() || wait.kind == WaitKind::Barrier || wait.kind == WaitKind::Spin;
}

/// By the index of the wait. A wait that the path stays in counts for as long as it does. One at which the path
/// changes threads counts from its beginning, as far as no later such wait has counted that time already.
std::map<std::size_t, Time> criticalTimes(const Synchronization &all, std::span<const PathStretch> path)
{
    std::map<std::size_t, Time> times;
    Time countedFrom = INT64_MAX;
    for (std::size_t index = path.size(); index-- > 0;) {
        const PathStretch &stretch = path[index];
        const Wait *wait = all.waitAt(stretch.thread, stretch.span.begin);
        if (!wait)
            continue;
        const auto number = std::size_t(wait - all.waits.data());
        if (stretch.state == ThreadState::Blocked && (wait->kind != WaitKind::Join || wait->waker == noThread))
            times[number] += stretch.span.length();
        if (index > 0 && path[index - 1].thread != stretch.thread && keepsThreadBack(*wait)) {
            const Span held{std::max(wait->span.begin, path.front().span.begin),
                            std::min(stretch.span.begin, countedFrom)};
            times[number] += std::max<Time>(held.length(), 0);
            countedFrom = std::min(countedFrom, held.begin);
        }
    }
    return times;
}

} // namespace

std::string whyNoWaitLog(const Query &query)
{
    const std::shared_ptr<const Synchronization> &known = query.trace->synchronization;
    const bool hasLocks = known && (known->isLogged || std::ranges::any_of(known->objects, &SyncObject::isLock));
    const bool hasFutexes = query.schedule && !query.schedule->futexWaits.empty();
    return (hasLocks || hasFutexes) && hasCores(query)
        ? ""
        : fmt::format("This input does not show locks. {}", howToLogWaits);
}

std::string CodePlace::text() const
{
    return line == 0 || file.empty()
        ? function
        : fmt::format("{} ({}:{})", function, std::filesystem::path(file).filename().string(), line);
}

std::vector<CodePlace> placesOf(const Profile &stacks)
{
    std::vector<CodePlace> places;
    places.reserve(stacks.stacks.size());
    for (const std::optional<Frame> &frame : ownFramesOf(stacks, true))
        places.push_back(frame
                             ? CodePlace{stacks.functions[frame->function].name, stacks.files[frame->file], frame->line}
                             : CodePlace());
    return places;
}

std::vector<std::string> functionsOn(const Profile &stacks, std::uint32_t stack)
{
    std::vector<std::string> names;
    for (const std::uint32_t location : stack == noIndex ? std::span<const std::uint32_t>() : stacks.stacks[stack]) {
        for (const Frame &frame : stacks.locations[location].frames)
            names.push_back(stacks.functions[frame.function].name);
    }
    return names;
}

QueryWaits::QueryWaits(const Query &query)
    : m_query(query), m_synchronization(synchronizationOf(query.events(), *query.schedule)),
      m_places(placesOf(all().stacks))
{
    m_places.emplace_back();
}

Time QueryWaits::waitedWithin(const Wait &wait) const
{
    if (wait.waited() == 0 || !m_query.includes(wait.thread))
        return 0;
    const Span inside = wait.span.clippedTo(m_query.span());
    return inside == wait.span ? wait.waited()
                               : Time(double(wait.waited()) * double(inside.length()) / double(wait.span.length()));
}

WaitKind shownKindOf(const Wait &wait)
{
    return wait.mostlySpun() ? WaitKind::Spin : wait.kind;
}

std::vector<WaitSite> waitSitesOf(const QueryWaits &waits, std::span<const PathStretch> criticalPath)
{
    const Synchronization &all = waits.all();
    const std::map<std::size_t, Time> critical = criticalTimes(all, criticalPath);
    auto nextCritical = critical.begin();
    std::map<std::tuple<CodePlace, WaitKind, std::string>, WaitSite> sites;
    std::map<std::tuple<std::uint32_t, WaitKind, std::uint32_t>, WaitSite *> known;
    bool isRetry = false;
    for (std::size_t index = 0; index < all.waits.size(); ++index) {
        const Wait &wait = all.waits[index];
        const Time criticalTime =
            nextCritical != critical.end() && nextCritical->first == index ? (nextCritical++)->second : 0;
        const Time waited = waits.waitedWithin(wait);
        if (waited == 0)
            continue;
        const WaitKind kind = shownKindOf(wait);
        WaitSite *&site = known[{wait.stack, kind, wait.object}];
        if (!site) {
            const WaitSite fresh{waits.placeOf(wait.stack), kind,
                                 wait.object == noIndex ? "" : all.objects[wait.object].name};
            site = &sites.try_emplace({fresh.place, kind, fresh.object}, fresh).first->second;
        }
        site->count += std::exchange(isRetry, wait.ending == WaitEnding::Retried) && site->count > 0 ? 0 : 1;
        site->waited += waited;
        site->critical += std::min(criticalTime, waited);
        if (wait.waited() > site->longest.waited())
            site->longest = wait;
    }
    std::vector<WaitSite> rows;
    rows.reserve(sites.size());
    for (auto &[key, site] : sites)
        rows.push_back(std::move(site));
    std::ranges::stable_sort(rows, std::greater(), [](const WaitSite &site) {
        return std::tuple(site.critical, site.kind != WaitKind::Join, site.waited);
    });
    return rows;
}

std::vector<std::string> waitNotes(const Query &query, const Synchronization &synchronization)
{
    if (synchronization.isThinned)
        return {"Some threads made more calls than the log keeps, so acquisitions and hold times are too low."};
    if (synchronization.isLogged)
        return {};
    return {fmt::format("This input shows only what the kernel saw{}. {}",
                        synchronization.stacks.stacks.empty() ? ", without stacks" : "",
                        query.trace->records ? "A lock is known by the address of its futex." : howToLogWaits)};
}

} // namespace corelane
