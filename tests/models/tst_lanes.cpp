#include "models/timeline/counterlane.h"
#include "models/timeline/lane.h"
#include "models/timeline/occupancy.h"
#include "tests/support/suite.h"

#include <random>

namespace corelane::test {
namespace {

/// Bursts and lulls over many orders of magnitude, from a start that a double cannot hold exactly.
std::vector<Piece> randomPieces(std::mt19937_64 &random)
{
    std::vector<Piece> pieces(random() % 3000 + 1);
    Time now = Time(1) << 60;
    std::uint64_t scale = 1;
    for (Piece &piece : pieces) {
        if (random() % 100 == 0)
            scale = std::uint64_t(1) << (random() % 20);
        piece.span.begin = now + Time(random() % scale);
        piece.span.end = now = piece.span.begin + Time(random() % (scale + 2));
        piece.key = std::uint32_t(random() % 5);
    }
    return pieces;
}

/// `width` columns of a whole number of time units, somewhere over the pieces.
Span randomView(std::mt19937_64 &random, const std::vector<Piece> &pieces, int width)
{
    const Span whole{pieces.front().span.begin, pieces.back().span.end + 1};
    const Time length = width * std::max<Time>((whole.length() >> (random() % 8)) / width, 1);
    const Time begin = whole.begin - length / 4 + Time(random() % std::uint64_t(whole.length()));
    return {begin, begin + length};
}

} // namespace

class TestLanes : public QObject {
    Q_OBJECT

    static constexpr int width = 97;

private Q_SLOTS:
    void eachColumnHasItsExactShare()
    {
        std::mt19937_64 random(1);
        Columns columns;
        for (int round = 0; round < 200; ++round) {
            const Lane lane(randomPieces(random));
            const Span view = randomView(random, lane.pieces(), width);
            lane.bin(view, width, HUGE_VAL, Precision::Exact, columns);
            const Time step = view.length() / width;
            for (int x = 0; x < width; ++x) {
                const Span column{view.begin + x * step, view.begin + (x + 1) * step};
                QVERIFY(std::abs(columns.narrow[x].share - double(timeCovered(lane.pieces(), column)) / double(step))
                        < 1e-4);
            }
        }
    }

    void theFastWayKeepsTheTotalAndMovesNothingFar()
    {
        std::mt19937_64 random(2);
        Columns columns;
        for (int round = 0; round < 200; ++round) {
            const Lane lane(randomPieces(random));
            const Span view = randomView(random, lane.pieces(), width);
            lane.bin(view, width, HUGE_VAL, Precision::WithinTwoColumns, columns);
            const Time step = view.length() / width;
            QVERIFY(std::abs(columns.covered - double(timeCovered(lane.pieces(), view)) / double(view.length()))
                    < 1e-4);
            double drawn = 0;
            for (int x = 0; x < width; ++x) {
                drawn += columns.narrow[x].share;
                QVERIFY(std::abs(drawn
                                 - double(timeCovered(lane.pieces(), {view.begin, view.begin + (x + 1) * step}))
                                     / double(step))
                        < 0.501);
            }
        }
    }

    void aColumnTakesTheKeyThatCoversMostInTotal()
    {
        Columns columns;
        Lane({{{0, 30}, 1}, {{30, 50}, 2}, {{50, 55}, 3}, {{60, 80}, 2}})
            .bin({0, 200}, 2, 3, Precision::Exact, columns);
        QCOMPARE(columns.narrow[0].key, 2U);
        QCOMPARE(columns.narrow[1].key, Columns::noKey);
    }

    void widePiecesAreListedAndCutToTheView()
    {
        Columns columns;
        const Lane lane({{{-50, 40}, 1}, {{50, 52}, 2}, {{60, 60}, 3}, {{70, 900}, 4}});
        lane.bin({0, 100}, 100, 3, Precision::Exact, columns);
        QCOMPARE(columns.wide.size(), 2U);
        QCOMPARE(std::pair(columns.wide[0].left, columns.wide[0].right), std::pair(0, 40));
        QCOMPARE(std::pair(columns.wide[1].left, columns.wide[1].right), std::pair(70, 100));
        QCOMPARE(columns.narrow[60].key, 3U);
        QCOMPARE(lane.pieceNear(54, 3)->key, 2U);
        QVERIFY(!lane.pieceNear(45, 3));
    }

    void occupancyIsTheMeanNumberOfOpenSpans()
    {
        std::mt19937_64 random(3);
        std::vector<Time> begins;
        std::vector<Time> ends;
        const Time start = Time(1) << 61;
        for (int span = 0; span < 500; ++span) {
            begins.push_back(start + Time(random() % 1000));
            ends.push_back(begins.back() + Time(random() % 200));
        }
        const std::vector<float> averages = Occupancy(begins, ends).averages({start, start + 1300}, 100);
        for (int x = 0; x < 100; ++x) {
            Time open = 0;
            for (std::size_t span = 0; span < begins.size(); ++span)
                open += Span{begins[span], ends[span]}.clippedTo({start + x * 13, start + x * 13 + 13}).length();
            QCOMPARE(averages[x], float(double(open) / 13));
        }
    }

    void aCounterKeepsItsSpikes()
    {
        CounterTrack track;
        for (Time time = 0; time < 1000; ++time)
            track.points.push_back({10 * time, time == 300 ? 99.0 : 1.0});
        const CounterLane lane(track);
        QCOMPARE(lane.within({5, 9000}).most, 99.0);
        QCOMPARE(lane.within({3005, 3006}).least, 99.0);
        QCOMPARE(lane.within({3010, 9999}).most, 1.0);
        QVERIFY(lane.within({-9, -1}).empty());
    }
};

const Suite<TestLanes> lanesSuite;

} // namespace corelane::test

#include "tst_lanes.moc"
