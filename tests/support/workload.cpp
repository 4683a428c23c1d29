#include "tests/support/workload.h"

#include "core/base/error.h"

namespace corelane::test {
namespace {

constexpr std::string_view workloadSource = R"(
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long budget;

static long usedMilliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static unsigned descend(unsigned depth, unsigned seed)
{
    for (int step = 0; depth == 0 && step < 20000; ++step)
        seed = seed * 1664525 + 1013904223;
    if (depth == 0)
        return seed;
    return seed & 1024 ? descend(depth - 1, seed * 69069 + 1) + 1 : descend(depth - 1, seed * 22695477 + 1) + 2;
}

#define WORK(N)                                             \
    static void *work##N(void *unused)                      \
    {                                                       \
        pthread_setname_np(pthread_self(), "worker-" #N);   \
        for (unsigned seed = N; usedMilliseconds() < budget;) \
            for (int round = 0; round < 20; ++round)        \
                seed = descend(8, seed);                    \
        return unused;                                      \
    }
WORK(0) WORK(1) WORK(2) WORK(3) WORK(4)

static void *nap(void *unused)
{
    usleep(300);
    return unused;
}

int main(int count, char **words)
{
    pthread_t threads[5];
    while (strcmp(words[1], "churn") == 0) {
        if (fork() == 0)
            _exit(usleep(300));
        pthread_create(threads, NULL, nap, NULL);
        pthread_join(threads[0], NULL);
        wait(NULL);
    }
    budget = atol(words[count - 1]);
    void *(*work[])(void *) = {work0, work1, work2, work3, work4};
    for (int index = 0; index < 5; ++index)
        pthread_create(threads + index, NULL, work[index], NULL);
    for (int index = 0; index < 5; ++index)
        pthread_join(threads[index], NULL);
    return 0;
}
)";

} // namespace

std::filesystem::path buildWorkload(Scratch &scratch)
{
    const QString source = QString::fromStdString(scratch.write("workload.c", workloadSource));
    if (QProcess::execute("cc", {"-g", "-O0", "-pthread", "-Wl,--build-id", source, "-o", source.chopped(2)}) != 0)
        throw Error("The workload does not compile.");
    return scratch.path("workload");
}

Running::Running(const std::filesystem::path &program, const QStringList &arguments)
{
    m_process.start(QString::fromStdString(program), arguments);
    if (!m_process.waitForStarted(-1))
        throw Error(m_process.errorString().toStdString());
}

Running::~Running()
{
    m_process.kill();
    m_process.waitForFinished(-1);
}

QByteArray whyPerfCannotRecord()
{
    const Scratch scratch;
    QProcess perf;
    perf.start("perf",
               {"record", "--no-bpf-event", "--no-buildid", "--switch-events", "-e", "cpu-clock", "-o",
                QString::fromStdString(scratch.path("trial.data")), "--", "true"});
    if (!perf.waitForFinished(-1))
        return "perf is not installed";
    return perf.exitCode() == 0 ? ""
                                : "perf may not record here: " + perf.readAllStandardError().simplified().left(120);
}

} // namespace corelane::test
