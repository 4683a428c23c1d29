#include "models/tables/calltreemodel.h"
#include "tests/support/namedstacks.h"
#include "tests/support/suite.h"

#include <QAbstractItemModelTester>

namespace corelane::test {

class TestCallTreeModel : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void presentsEachKindOfTree()
    {
        CallTreeModel model;
        const QAbstractItemModelTester tester(&model);
        const auto rowAt = [&](const QModelIndex &index) {
            QStringList cells;
            for (int column = 0; column < model.columnCount(); ++column)
                cells << index.siblingAtColumn(column).data().toString();
            return cells.join('|');
        };
        const Profile profile = profileOfNamedStacks({{"main|<b>work", 3}, {"main", 1}});
        const Profile slower = profileOfNamedStacks({{"main|<b>work", 7}, {"main", 1}});

        model.setTree(std::make_shared<CallTree>(callTreeOf(profile, nullptr, CallDirection::TopDown, {})));
        QCOMPARE(rowAt(model.index(0, 0)), "100%|4|1|main|app");
        QCOMPARE(model.index(0, 0, model.index(0, 0)).data(Qt::ToolTipRole).toString(), "<qt>&lt;b&gt;work</qt>");

        model.setTree(std::make_shared<CallTree>(callTreeOf(profile, nullptr, CallDirection::BottomUp, {})));
        QCOMPARE(rowAt(model.index(0, 0)), "75%|3|<b>work|app");

        model.setTree(std::make_shared<CallTree>(callTreeOf(profile, &slower, CallDirection::TopDown, {})));
        QCOMPARE(rowAt(model.index(0, 0)), "4|8|+4 (+100%)|main|app");
    }

    void aNodeListsOnlyItsHeaviestCallees()
    {
        std::vector<NamedStack> stacks;
        for (std::uint32_t callee = 0; callee <= CallTreeModel::mostChildren; ++callee)
            stacks.push_back({"main|f" + std::to_string(callee), callee + 1});
        CallTreeModel model;
        model.setTree(
            std::make_shared<CallTree>(callTreeOf(profileOfNamedStacks(stacks), nullptr, CallDirection::TopDown, {})));
        const QAbstractItemModelTester tester(&model);
        const QModelIndex main = model.index(0, 0);
        QCOMPARE(model.rowCount(main), int(CallTreeModel::mostChildren));
        QCOMPARE(model.index(model.rowCount(main) - 1, model.functionColumn(), main).data().toString(), "f1");
    }

    void sortsEveryLevelAndKeepsIndexes()
    {
        CallTreeModel model;
        const QAbstractItemModelTester tester(&model);
        const Profile profile = profileOfNamedStacks({{"main|b|deep", 9}, {"main|c", 5}, {"main|a", 1}});
        model.setTree(std::make_shared<CallTree>(callTreeOf(profile, nullptr, CallDirection::TopDown, {})));
        const auto callees = [&] {
            QString names;
            for (int row = 0; row < model.rowCount(model.index(0, 0)); ++row)
                names += model.index(row, model.functionColumn(), model.index(0, 0)).data().toString();
            return names;
        };
        const QPersistentModelIndex heaviest = model.index(0, model.functionColumn(), model.index(0, 0));
        QCOMPARE(callees(), "bca");
        model.sort(model.functionColumn(), Qt::AscendingOrder);
        QCOMPARE(callees(), "abc");
        model.sort(2, Qt::DescendingOrder);
        QCOMPARE(callees(), "cab");
        QVERIFY(heaviest.row() == 2 && heaviest.data() == "b");
        model.sort(-1, Qt::AscendingOrder);
        QCOMPARE(callees(), "bca");
    }
};

const Suite<TestCallTreeModel> callTreeModelSuite;

} // namespace corelane::test

#include "tst_calltreemodel.moc"
