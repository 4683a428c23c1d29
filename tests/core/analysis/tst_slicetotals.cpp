#include "core/analysis/profile/sliceprofile.h"
#include "core/analysis/slices/slicetotals.h"
#include "core/query/tablekind.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <random>
#include <set>

namespace corelane::test {
namespace {

Query queryOfTracks(const std::vector<std::vector<Slice>> &tracks, Time end)
{
    Trace trace{.span = {0, end}};
    Slices slices{.names = {"a", "b", "c"}};
    for (const std::vector<Slice> &track : tracks) {
        slices.tracks.push_back({.thread = ThreadIndex(trace.threads.size()), .slices = track, .newestOwnsTime = true});
        trace.threads.push_back({.tid = std::ssize(trace.threads)});
    }
    trace.slices = std::make_shared<Slices>(std::move(slices));
    return queryOf(std::make_shared<Trace>(std::move(trace)));
}

/// Values under the names of a stack, outermost first, or under "self NAME" and "total NAME".
using SliceSums = std::map<std::string, Time>;

SliceSums sumsByMoment(const Query &query)
{
    SliceSums sums;
    const Slices &slices = *query.trace->slices;
    for (const SliceTrack &track : slices.tracks) {
        for (Time time = query.span().begin; time < query.span().end && query.includes(track.thread); ++time) {
            std::string stack;
            for (const Slice &slice : track.slices)
                stack += slice.span.contains(time) ? slices.names[slice.name] : "";
            if (stack.empty())
                continue;
            ++sums[stack];
            ++sums[std::string("self ") + stack.back()];
            for (const char name : std::set(stack.begin(), stack.end()))
                ++sums[std::string("total ") + name];
        }
    }
    return sums;
}

SliceSums sumsBySweep(const Query &query)
{
    SliceSums sums;
    for (const SliceTotals &named : sliceTotals(query, {})) {
        sums["self " + query.trace->slices->names[named.name]] = named.self;
        sums["total " + query.trace->slices->names[named.name]] = named.total;
    }
    const Profile profile = profileOfSlices(query, {});
    for (const Sample &sample : profile.samples) {
        std::string stack;
        for (const std::uint32_t location : profile.stacks[sample.stack])
            stack.insert(0, profile.functions[profile.locations[location].frames.at(0).function].name);
        sums[stack] += sample.value;
    }
    std::erase_if(sums, [](const auto &sum) { return sum.second == 0; });
    return sums;
}

} // namespace

class TestSliceTotals : public QObject {
    Q_OBJECT

    const std::vector<std::string> m_columns{"name", "calls", "total_ns", "self_ns"};
    const Query m_query = queryOfTracks(
        {{{{0, 50}, 0}, {{10, 20}, 0}, {{40, 70}, 1}, {{100, 100}, 2}}, {{{5, 15}, 1}, {{20, 60}, 1}}}, 100);

private Q_SLOTS:
    void recursionCountsOnceAndTheNewestSliceGetsSelfTime()
    {
        QCOMPARE(rowsOf("slices", m_query, m_columns), QStringList({"b 3 80 80", "a 2 50 40", "c 1 0 0"}));
        const Evidence longest = makeTable("slices", m_query, {}).evidence(0);
        QVERIFY(longest.span == Span(20, 60) && longest.threads == std::vector<ThreadIndex>{1} && longest.name == "b");
    }

    void aRangeClipsTimesButNotDurations()
    {
        Query query = m_query;
        query.range = Span{15, 45};
        QCOMPARE(rowsOf("slices", query, m_columns), QStringList({"a 2 30 25", "b 2 30 30"}));
        const std::vector<SlicePlace> places = slicesNamed(query, "b", {});
        QCOMPARE(places.size(), 2);
        QVERIFY(places[0].span == Span(20, 60) && places[1].span == Span(40, 70) && places[1].index == 2);
        QVERIFY(slicesNamed(query, "no such name", {}).empty());
    }

    void aRangeOfStepsDoesNotApply()
    {
        Query query = m_query;
        query.schedule = std::make_shared<Schedule>(Schedule{.axis = Axis::Steps, .span = {0, 30}});
        query.range = Span{1, 2};
        const Table table = makeTable("slices", query, {});
        QCOMPARE(rowsOf(table, m_columns), rowsOf("slices", m_query, m_columns));
        QVERIFY(table.notes.at(0).find("own clock") != std::string::npos);
        QVERIFY(!table.evidence(0).span);
    }

    void deepStacksAreCutAndKeepTheirLeaf()
    {
        std::vector<Slice> nested;
        for (Time depth = 0; depth < 3000; ++depth)
            nested.push_back({{depth, 6000 - depth}, depth == 2999 ? 1U : 0U});
        const Query query = queryOfTracks({nested}, 6000);
        QCOMPARE(profileOfSlices(query, {}).warnings.size(), 1);
        QCOMPARE(sumsBySweep(query).at(std::string(1023, 'a') + "b"), 2);
    }

    void timesPast63BitsDoNotOverflowTheProfile()
    {
        const Time years127 = 4'000'000'000'000'000'000;
        const Profile profile = profileOfSlices(
            queryOfTracks({{{{0, years127}, 0}}, {{{0, years127}, 1}}, {{{0, years127}, 2}}}, years127), {});
        QCOMPARE(profile.samples.at(2).value, INT64_MAX - 2 * years127);
        QCOMPARE(profile.warnings.size(), 1);
    }

    void overlappingSlicesSumAsMomentByMoment()
    {
        for (unsigned seed = 0; seed < 200; ++seed) {
            std::mt19937 random(seed);
            std::vector<std::vector<Slice>> tracks(2);
            for (std::vector<Slice> &track : tracks) {
                for (Time begin = 0; begin < 60; begin += Time(random() % 6))
                    track.push_back({{begin, begin + Time(random() % 20)}, std::uint32_t(random() % 3)});
            }
            Query query = queryOfTracks(tracks, 80);
            if (seed % 2 == 0)
                query.range = Span{Time(random() % 40), 40 + Time(random() % 40)};
            if (seed % 3 == 0)
                query.threads = std::vector<ThreadIndex>{1};
            QVERIFY2(sumsBySweep(query) == sumsByMoment(query), qPrintable(QString::number(seed)));
        }
    }
};

const Suite<TestSliceTotals> sliceTotalsSuite;

} // namespace corelane::test

#include "tst_slicetotals.moc"
