#include "core/base/sorting.h"
#include "tests/support/suite.h"

#include <QTest>

#include <random>

namespace corelane::test {

class TestSorting : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void runsAreSortedAsAStableSortDoes()
    {
        using Item = std::pair<std::uint64_t, std::uint64_t>;
        for (std::uint32_t seed = 0; seed < 200; ++seed) {
            std::mt19937 random(seed);
            // A short reach is merged in place, and a long one falls back on the sort.
            const std::uint64_t reach = 1 + random() % (seed % 2 == 0 ? 4 : 400);
            std::vector<Item> items(random() % 300);
            for (std::uint64_t index = 0; index < items.size(); ++index)
                items[index] = {index / 2 + random() % reach, index};
            std::vector<Item> expected = items;
            std::ranges::stable_sort(expected, {}, &Item::first);
            sortRuns(items, &Item::first);
            QVERIFY2(items == expected, qPrintable(QString::number(seed)));
        }
    }
};

const Suite<TestSorting> sortingSuite;

} // namespace corelane::test

#include "tst_sorting.moc"
