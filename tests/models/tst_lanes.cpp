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
                QVERIFY(std::abs(columns.shares[x] - double(timeCovered(lane.pieces(), column)) / double(step)) < 1e-4);
            }
        }
    }

    void eachColumnHasTheKeyThatCoversMost()
    {
        // Key 0 has 30% of the time, but is never the longest piece among its neighbours.
        std::vector<Piece> pieces;
        for (Time time = 0; time < 1'600'000; time += 100) {
            const auto other = std::uint32_t(time / 50 + 1);
            pieces.insert(
                pieces.end(),
                {{{time, time + 35}, other}, {{time + 35, time + 65}, 0}, {{time + 65, time + 100}, other + 1}});
        }
        Lane lane(std::move(pieces));
        lane.addSketches();
        Columns columns;
        lane.bin({0, 1'600'000}, 16, 3, Precision::Exact, columns);
        QCOMPARE(std::ranges::count(std::span(columns.keys).first(16), 0U), 16);
    }

    void quickKeysComeFromTheirColumnOrTheNext()
    {
        std::mt19937_64 random(4);
        Columns columns;
        for (int round = 0; round < 100; ++round) {
            std::vector<Piece> pieces = randomPieces(random);
            for (std::uint32_t index = 0; index < pieces.size(); ++index)
                pieces[index].key = index;
            Lane lane(std::move(pieces));
            const Time reach = round % 2;
            if (reach == 1)
                lane.addSketches();
            const Span view = randomView(random, lane.pieces(), width);
            lane.bin(view, width, HUGE_VAL, Precision::Quick, columns);
            const Time step = view.length() / width;
            for (int x = 0; x < width; ++x) {
                if (columns.keys[x] == Columns::noKey)
                    continue;
                const Span owner = lane.pieces().at(columns.keys[x]).span;
                QVERIFY(owner.end >= view.begin + (x - reach) * step);
                QVERIFY(owner.begin <= view.begin + (x + 1 + reach) * step);
            }
        }
    }

    void anEmptyPieceAtTheEndNeverTakesTheLastColumn()
    {
        const Lane lane({{{99'940, 100'000}, 1}, {{100'000, 100'000}, 2}});
        Columns columns;
        for (int count = 1690; count < 1710; ++count) {
            lane.bin({0, 100'000}, count, 3, Precision::Exact, columns);
            QCOMPARE(columns.keys[count - 1], 1U);
        }
    }

    void sketchesKeepEachShareAndTheWidePieces()
    {
        std::mt19937_64 random(2);
        Columns exact;
        Columns quick;
        int roundsWithSketches = 0;
        for (int round = 0; round < 300; ++round) {
            Lane lane(randomPieces(random));
            lane.addSketches();
            const Span view = randomView(random, lane.pieces(), width);
            const double wideFrom = round % 2 == 0 ? 3 : HUGE_VAL;
            lane.bin(view, width, wideFrom, Precision::Exact, exact);
            lane.bin(view, width, wideFrom, Precision::Quick, quick);
            QVERIFY(std::ranges::equal(quick.wide, exact.wide, {}, &Columns::Wide::piece, &Columns::Wide::piece));
            QVERIFY(std::abs(quick.covered - exact.covered) < 1e-3);
            float worst = 0;
            for (int x = 0; x < width; ++x) {
                worst = std::max(worst, std::abs(quick.shares[x] - exact.shares[x]));
                QVERIFY(quick.shares[x] == 0 || quick.keys[x] < 5);
            }
            QVERIFY2(worst <= 1.0F / 32, qPrintable(QString::number(worst)));
            roundsWithSketches += int(worst > 1e-4);
        }
        QVERIFY(roundsWithSketches > 50);
    }

    void sketchesShowFullAndFaintColumnsWithTheirKeys()
    {
        // Three stretches of a million: filled by key 1 with a little of key 2, empty, and barely touched by key 3.
        std::vector<Piece> pieces;
        for (Time time = 0; time < 1'000'000; time += 200)
            pieces.insert(pieces.end(), {{{time, time + 150}, 1}, {{time + 150, time + 200}, 2}});
        for (Time time = 2'000'000; time < 3'000'000; time += 1000)
            pieces.push_back({{time, time}, 3});
        Lane lane(std::move(pieces));
        lane.addSketches();
        Columns columns;
        for (const int third : {7, 30, 100, 333}) {
            lane.bin({0, 3'000'000}, 3 * third, 3, Precision::Quick, columns);
            for (int x = 0; x < third - 1; ++x) {
                QCOMPARE(std::pair(columns.shares[x], columns.keys[x]), std::pair(1.0F, 1U));
                QCOMPARE(columns.keys[third + 1 + x / 2], Columns::noKey);
                QCOMPARE(columns.keys[2 * third + x], 3U);
            }
        }
    }

    void manyEmptyPiecesAtTheEndOfTheViewChangeNothing()
    {
        std::vector<Piece> pieces{{{0, 100}, 7}};
        for (std::uint32_t key = 0; key < 1000; ++key)
            pieces.push_back({{100, 100}, key});
        Lane lane(std::move(pieces));
        lane.addSketches();
        Columns columns;
        lane.bin({0, 100}, 2, 3, Precision::Exact, columns);
        QCOMPARE(std::pair(columns.shares[1], columns.keys[1]), std::pair(1.0F, 7U));
    }

    void aColumnTakesTheKeyThatCoversMostInTotal()
    {
        Columns columns;
        Lane({{{0, 30}, 1}, {{30, 50}, 2}, {{50, 55}, 3}, {{60, 80}, 2}})
            .bin({0, 200}, 2, 3, Precision::Exact, columns);
        QCOMPARE(columns.keys[0], 2U);
        QCOMPARE(columns.keys[1], Columns::noKey);
    }

    void widePiecesAreListedAndCutToTheView()
    {
        Columns columns;
        const Lane lane({{{-50, 40}, 1}, {{50, 52}, 2}, {{60, 60}, 3}, {{70, 900}, 4}});
        lane.bin({0, 100}, 100, 3, Precision::Exact, columns);
        QCOMPARE(columns.wide.size(), 2U);
        QCOMPARE(std::pair(columns.wide[0].left, columns.wide[0].right), std::pair(0, 40));
        QCOMPARE(std::pair(columns.wide[1].left, columns.wide[1].right), std::pair(70, 100));
        QCOMPARE(columns.keys[60], 3U);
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
        const std::vector<float> averages = Occupancy(begins, ends, {}).averages({start, start + 1300}, 100);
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
