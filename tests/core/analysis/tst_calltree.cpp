#include "core/analysis/profile/calltree.h"
#include "core/analysis/profile/functiondetail.h"
#include "core/base/limits.h"
#include "tests/support/namedstacks.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

namespace corelane::test {
namespace {

/// "PATH TOTAL SELF" for each node but the root, with B's total for the self value in a comparison.
QStringList outlineOf(const CallTree &tree)
{
    QStringList paths{""};
    QStringList lines;
    for (const CallNode &node : std::span(tree.nodes).subspan(1)) {
        paths << paths[node.parent] + '/' + QString::fromStdString(tree.functions[node.function].name);
        lines << QString("%1 %2 %3")
                     .arg(paths.back())
                     .arg(node.total.a)
                     .arg(tree.isComparison ? node.total.b : node.self.a);
    }
    return lines;
}

Profile recursiveProfile(std::string_view file = {})
{
    return profileOfNamedStacks(
        {{"main@1|walk@3|walk@3|leaf@5", 5}, {"main@1|walk@2", 2}, {"main@1|leaf@5", 8}, {"main@1", 1}}, file);
}

} // namespace

class TestCallTree : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void mergesStacksHeaviestFirst()
    {
        QCOMPARE(outlineOf(callTreeOf(recursiveProfile(), nullptr, CallDirection::TopDown, {})),
                 QStringList({"/main 16 1", "/main/leaf 8 8", "/main/walk 7 2", "/main/walk/walk 5 0",
                              "/main/walk/walk/leaf 5 5"}));
        QCOMPARE(outlineOf(callTreeOf(recursiveProfile(), nullptr, CallDirection::BottomUp, {})).first(5),
                 QStringList({"/leaf 13 0", "/walk 2 0", "/main 1 1", "/leaf/main 8 8", "/leaf/walk 5 0"}));
    }

    void aSearchCountsEachStackOnce()
    {
        const CallTree tree = callTreeOf(recursiveProfile(), nullptr, CallDirection::TopDown, {});
        QCOMPARE(describeSearch(tree, searchCalls(tree, "WALK", {})), "44% matched (7 samples)");
        QCOMPARE(searchCalls(tree, "l", {}).matched.a, 15);
        QCOMPARE(describeSearch(tree, searchCalls(tree, "all", {})), "no match");
    }

    void aComparisonMatchesByNameAndKeepsBothSides()
    {
        const Profile before = profileOfNamedStacks({{"main|old", 3}, {"main|kept", 4}});
        Profile after = profileOfNamedStacks({{"main|kept", 6}, {"main|fresh", 1}});
        for (Function &function : after.functions)
            function.module = "app-v2";
        QCOMPARE(outlineOf(callTreeOf(before, &after, CallDirection::TopDown, {})),
                 QStringList({"/main 7 7", "/main/kept 4 6", "/main/old 3 0", "/main/fresh 0 1"}));
        QCOMPARE(formatChange({4, 6}), "+50%");
        after.unit = "bytes";
        const CallTree unlike = callTreeOf(before, &after, CallDirection::TopDown, {});
        QVERIFY(!unlike.isComparison);
        QCOMPARE(unlike.notes.front(), "Only A is shown, since it counts samples and B bytes.");
    }

    void negativeStacksAreLeftOutAloud()
    {
        const CallTree tree =
            callTreeOf(profileOfNamedStacks({{"a", 3}, {"b", -4}}), nullptr, CallDirection::TopDown, {});
        QCOMPARE(outlineOf(tree), QStringList({"/a 3 3"}));
        QCOMPARE(tree.notes.front(), "Left out: 1 stack with a negative value.");
    }

    void theDeepestStackNeedsNoRecursion()
    {
        std::string frames;
        for (std::size_t depth = 0; depth < limits::depth; ++depth)
            frames += "f|";
        const CallTree tree = callTreeOf(profileOfNamedStacks({{frames}}), nullptr, CallDirection::TopDown, {});
        QCOMPARE(tree.nodes.size(), limits::depth + 1);
        QCOMPARE(counterpartIn(tree, tree, limits::depth), limits::depth);
    }

    void callersAndCalleesCountRecursionOnce()
    {
        const FunctionDetail detail = functionDetail(recursiveProfile("/gone/walk.c"), {"walk"}, {}, {});
        QCOMPARE(rowsOf(detail.callers, {"function", "total"}), QStringList({"main 7", "walk 5"}));
        QCOMPARE(rowsOf(detail.callees, {"function", "total"}), QStringList({"walk 5", "leaf 5"}));
        QCOMPARE(rowsOf(detail.lines, {"line", "total"}), QStringList({"2 2", "3 5"}));
        QCOMPARE(detail.aboutSource, "Put walk.c beside the input to see its text. It is not at /gone/walk.c");
        QVERIFY(!functionDetail(recursiveProfile(), {"walk", "other.so"}, {}, {}).occurs);
    }

    void findsTheSourceNearTheInput()
    {
        Scratch scratch;
        scratch.write("walk.c", "wrong\nwrong\nwrong\n");
        scratch.write("src/walk.c", "\xef\xbb\xbfone\r\n\ttwo\r\nthree\r\n");
        const std::filesystem::path input = scratch.write("out/cpu.prof", "");
        const FunctionDetail detail = functionDetail(recursiveProfile("/gone/src/walk.c"), {"walk"}, {input}, {});
        QCOMPARE(rowsOf(detail.lines, {"line", "source"}), QStringList({"1 one", "2     two", "3 three"}));
        QCOMPARE(detail.hottestRow, std::size_t(1));

        const FunctionDetail stale = functionDetail(recursiveProfile("/gone/src/walk.c"), {"leaf"}, {input}, {});
        QVERIFY(!stale.lines.findColumn("source"));
        QVERIFY(stale.aboutSource.ends_with("is shorter than the source of this build."));
    }
};

const Suite<TestCallTree> callTreeSuite;

} // namespace corelane::test

#include "tst_calltree.moc"
