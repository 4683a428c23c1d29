#include "core/base/error.h"
#include "core/io/isolated.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

namespace corelane::test {
namespace {

void misbehave(std::string_view how, const SendMessage &send)
{
    send("first");
    if (how == "throw")
        throw Error("bad header");
    if (how == "crash")
        (void)std::raise(SIGSEGV);
    for (int tick = 1; how == "be slow" && tick <= 150; ++tick) {
        (void)std::raise(SIGPROF);
        if (tick % 30 == 0)
            send("alive");
    }
    if (how == "take 2 GiB"
        && ::mmap(nullptr, std::size_t(2) << 30, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
            == MAP_FAILED)
        throw std::bad_alloc();
    if (how == "block") {
        send(std::string(200'000, 'x'));
        ::sleep(1000);
    }
}

/// Sends the name of each thing that it was able to do.
void tryEverything(std::string_view request, const SendMessage &send)
{
    const std::string file(request);
    const auto note = [&](const char *what, int result) {
        if (result >= 0)
            send(what);
    };
    note("read", ::open(file.c_str(), O_RDONLY));
    note("write", ::open(file.c_str(), O_WRONLY));
    note("truncate", ::open(file.c_str(), O_RDONLY | O_TRUNC));
    note("create", ::open((file + ".new").c_str(), O_RDONLY | O_CREAT, 0600));
    note("remove", ::unlink(file.c_str()));
    note("socket", ::socket(AF_UNIX, SOCK_STREAM, 0));
    note("exec", ::execl("/bin/true", "true", nullptr));
}

void echoInPieces(std::string_view request, const SendMessage &send)
{
    for (const std::string_view piece : {request.substr(0, 1), std::string_view(), request.substr(1)})
        send(piece);
}

const Registered<IsolatedTask> misbehavingTask({"misbehave", misbehave});
const Registered<IsolatedTask> tryingTask({"try everything", tryEverything});
const Registered<IsolatedTask> echoTask({"echo", echoInPieces});

} // namespace

class TestIsolated : public QObject {
    Q_OBJECT

    std::vector<std::string> m_received;

    ChildFailure run(std::string_view task, std::string_view request, std::uint64_t bytesAtOnce = 0)
    {
        m_received.clear();
        const auto keep = [&](std::string_view message) { m_received.emplace_back(message); };
        return runInChild(task, request, keep, bytesAtOnce, {}).value_or(ChildFailure());
    }

private Q_SLOTS:
    void messagesArriveWholeAndInOrder()
    {
        const std::string large(300'000, 'x');
        QCOMPARE(run("echo", "a" + large).cause, "");
        QVERIFY(m_received == (std::vector<std::string>{"a", "", large}));
    }

    void aChildCanOnlyRead()
    {
        Scratch scratch;
        QCOMPARE(run("try everything", scratch.write("file", "content").native()).cause, "");
        QCOMPARE(m_received, std::vector<std::string>{"read"});
        QCOMPARE(contentOf(scratch.path("file")), "content");
    }

    void anErrorKeepsItsText()
    {
        const ChildFailure failure = run("misbehave", "throw");
        QVERIFY(failure.cause == "bad header" && !failure.hung && m_received.size() == 1);
    }

    void aCrashKeepsWhatWasSent()
    {
        const ChildFailure failure = run("misbehave", "crash");
        QVERIFY(failure.cause.ends_with("crashed") && !failure.hung && m_received.size() == 1);
    }

    void tooManyWatchdogTicksWithNoMessageAreAHang()
    {
        const ChildFailure failure = run("misbehave", "be slow");
        QVERIFY(failure.hung && failure.cause.ends_with("hung"));
        QCOMPARE(run("misbehave", "be slow", 30 << 20).cause, "");
    }

    void memoryIsLimitedInProportionToTheInput()
    {
        QVERIFY(run("misbehave", "take 2 GiB").cause.ends_with("too much memory"));
        QCOMPARE(run("misbehave", "take 2 GiB", 100 << 20).cause, "");
    }

    void aStopEndsABlockedChild()
    {
        std::stop_source stop;
        const auto consume = [&](std::string_view /*message*/) { stop.request_stop(); };
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 (void)runInChild("misbehave", "block", consume, 0, {.stop = stop.get_token()}));
    }
};

const Suite<TestIsolated> isolatedSuite;

} // namespace corelane::test

#include "tst_isolated.moc"
