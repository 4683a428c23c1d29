#include "core/analysis/profile/samplefilter.h"

#include "core/analysis/profile/queryprofile.h"
#include "core/base/error.h"

#include <fmt/format.h>

#include <set>

namespace corelane {

SampleFilter::SampleFilter(const Query &query, const Profile &profile)
    : m_query(query), m_profile(profile), m_window(query.window()),
      m_asksTimeOrThread(profile.timed && (query.range || query.threads))
{
    if (query.options.labels.empty())
        return;
    const std::set<std::string> wanted(query.options.labels.begin(), query.options.labels.end());
    std::set<std::string> unmet = wanted;
    std::set<std::string_view> keys;
    std::vector<std::size_t> keysMet;
    for (const std::vector<SampleLabel> &labels : profile.labelSets) {
        std::set<std::string_view> met;
        for (const SampleLabel &label : labels) {
            if (const std::string text = label.key + '=' + label.value; wanted.contains(text)) {
                unmet.erase(text);
                met.insert(label.key);
            }
        }
        keys.insert(met.begin(), met.end());
        keysMet.push_back(met.size());
    }
    if (!unmet.empty())
        throw UsageError(
            fmt::format("No sample of {} has the label \"{}\". `corelane table labels` lists those that there are.",
                        titleOf(*query.trace), *unmet.begin()));
    for (const std::size_t met : keysMet)
        m_labelSets.push_back(met == keys.size());
}

std::vector<std::int64_t> samplesByThread(const Query &query)
{
    const std::shared_ptr<const Profile> profile = chosenProfile(query);
    if (!profile || !profile->timed || profile->samples.empty())
        return {};
    std::vector<std::int64_t> counts(query.trace->threads.size());
    const SampleFilter filter(query, *profile);
    for (std::size_t index = 0; index < profile->samples.size(); ++index) {
        if (const Sample &sample = profile->samples[index]; sample.thread != noThread && filter.chooses(index))
            counts[sample.thread] += profile->hasPeriods ? sample.count : 1;
    }
    return counts;
}

} // namespace corelane
