#include "core/base/error.h"
#include "core/io/isolated.h"
#include "tests/support/suite.h"

#include <sys/mman.h>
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
        return runInChild(produce, [&](std::string_view message) { m_received.emplace_back(message); }, 0, {});
    }

private Q_SLOTS:
    void messagesArriveWholeAndInOrder()
    {
        const std::vector<std::string> messages{"a", "", std::string(300'000, 'x'), "b"};
        const auto produce = [&](const SendMessage &send) { std::ranges::for_each(messages, send); };
        QVERIFY(!runInChild(produce, [&](std::string_view message) { m_received.emplace_back(message); }, 0, {}));
        QVERIFY(m_received == messages);
    }

    void anErrorKeepsItsText()
    {
        const ChildFailure failure = sendThen([] { throw Error("bad header"); }).value_or(ChildFailure());
        QVERIFY(failure.cause == "bad header" && !failure.hung && m_received.size() == 1);
    }

    void aCrashKeepsWhatWasSent()
    {
        const ChildFailure failure = sendThen([] { (void)std::raise(SIGSEGV); }).value_or(ChildFailure());
        QVERIFY(failure.cause.ends_with("crashed") && !failure.hung && m_received.size() == 1);
    }

    void tooManyWatchdogTicksWithNoMessageAreAHang()
    {
        const auto tick = [](const SendMessage &send) {
            for (int round = 0; round < 5; ++round) {
                for (int count = 0; count < 30; ++count)
                    (void)std::raise(SIGPROF);
                send("alive");
            }
        };
        const auto ignore = [](std::string_view /*message*/) {};
        const ChildFailure failure = runInChild(tick, ignore, 0, {}).value_or(ChildFailure());
        QVERIFY(failure.hung && failure.cause.ends_with("hung"));
        QVERIFY(!runInChild(tick, ignore, 30 << 20, {}));
    }

    void memoryIsLimitedInProportionToTheInput()
    {
        const auto takeTwoGibibytes = [](const SendMessage & /*send*/) {
            if (::mmap(nullptr, std::size_t(2) << 30, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                == MAP_FAILED)
                throw std::bad_alloc();
        };
        QVERIFY(runInChild(takeTwoGibibytes, {}, 0, {}).value_or(ChildFailure()).cause.ends_with("too much memory"));
        QVERIFY(!runInChild(takeTwoGibibytes, {}, 100 << 20, {}));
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
        QVERIFY_THROWS_EXCEPTION(Cancelled, (void)runInChild(produce, consume, 0, {.stop = stop.get_token()}));
    }
};

const Suite<TestIsolated> isolatedSuite;

} // namespace corelane::test

#include "tst_isolated.moc"
