#include "core/analysis/waits/offcpusums.h"

#include "core/analysis/waits/waitprofile.h"
#include "core/trace/telltales.h"

#include <map>

namespace corelane {

const Profile *offCpuSumsOf(const Trace &trace)
{
    const auto found = std::ranges::find(trace.profiles, perfOffCpuEvent, &Profile::name);
    return found == trace.profiles.end() || hasWaitStacks(trace) ? nullptr : found->get();
}

std::vector<WaitSite> waitSitesOfSums(const Query &query, const Profile &sums)
{
    const std::vector<CodePlace> places = placesOf(sums);
    const std::vector<const Telltale *> telltales = telltalesOf(sums);
    std::map<std::pair<CodePlace, WaitKind>, WaitSite> sites;
    for (const Sample &sample : sums.samples) {
        if (sample.thread != noThread && !query.includes(sample.thread))
            continue;
        const WaitKind kind = telltales[sample.stack] ? telltales[sample.stack]->kind : WaitKind::Other;
        WaitSite &site =
            sites.try_emplace({places[sample.stack], kind}, WaitSite{places[sample.stack], kind}).first->second;
        site.waited += sample.value;
        if (sample.value >= site.longest.blocked)
            site.longest = {
                .span = query.span(), .blocked = sample.value, .thread = sample.thread, .stack = sample.stack};
    }
    std::vector<WaitSite> rows;
    rows.reserve(sites.size());
    for (auto &[key, site] : sites)
        rows.push_back(std::move(site));
    std::ranges::stable_sort(rows, std::greater(), &WaitSite::waited);
    return rows;
}

} // namespace corelane
