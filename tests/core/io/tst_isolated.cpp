#include "core/base/error.h"
#include "core/io/isolated.h"
#include "tests/support/suite.h"

#include <unistd.h>

#include <csignal>

namespace corelane::test {

class TestIsolated : public QObject {
    Q_OBJECT

    std::vector<std::string> m_received;

    std::optional<ChildFailure> sendThen(const std::function<void()> &ending)
    {
        m_received.clear();
        const auto produce = [&](const SendMessage &send) {
            send("first");
            ending();
        };
        return runInChild(produce, [&](std::string_view message) { m_received.emplace_back(message); }, {});
    }

private Q_SLOTS:
    void messagesArriveWholeAndInOrder()
    {
        const std::vector<std::string> messages{"a", "", std::string(300'000, 'x'), "b"};
        const auto produce = [&](const SendMessage &send) { std::ranges::for_each(messages, send); };
        QVERIFY(!runInChild(produce, [&](std::string_view message) { m_received.emplace_back(message); }, {}));
        QVERIFY(m_received == messages);
    }

    void anErrorKeepsItsText()
    {
        const ChildFailure failure = sendThen([] { throw Error("bad header"); }).value_or(ChildFailure());
        QVERIFY(failure.cause == "bad header" && !failure.crashed && m_received.size() == 1);
    }

    void aCrashKeepsWhatWasSent()
    {
        const ChildFailure failure = sendThen([] { (void)std::raise(SIGSEGV); }).value_or(ChildFailure());
        QVERIFY(failure.cause.ends_with("crashed") && failure.crashed && m_received.size() == 1);
    }

    void twoWatchdogTicksWithNoMessageAreAHang()
    {
        const auto tickTwice = [] {
            (void)std::raise(SIGPROF);
            (void)std::raise(SIGPROF);
        };
        QVERIFY(sendThen(tickTwice).value_or(ChildFailure()).cause.ends_with("hung"));
    }

    void aStopEndsABlockedChild()
    {
        std::stop_source stop;
        const auto produce = [](const SendMessage &send) {
            for (int sent = 0; sent < 100'000; ++sent)
                send("more");
            ::pause();
        };
        const auto consume = [&](std::string_view /*message*/) { stop.request_stop(); };
        QVERIFY_THROWS_EXCEPTION(Cancelled, (void)runInChild(produce, consume, {.stop = stop.get_token()}));
    }
};

const Suite<TestIsolated> isolatedSuite;

} // namespace corelane::test

#include "tst_isolated.moc"
