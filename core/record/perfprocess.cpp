#include "core/record/perfprocess.h"

#include "core/base/error.h"
#include "core/io/outputfile.h"
#include "core/record/perfadvice.h"

#include <fmt/format.h>

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace corelane {
namespace {

/// perf runs a command once it records, and stops when that ends. So this one tells us of the start and waits for our
/// word, in a way that every version of perf has. If the word never comes, it saves what there is and tidies up.
std::vector<std::string> withHandshake(const RecordRequest &request, const PerfCommand &command)
{
    // Once the target has ended, perf kills the shell, but not the subshell.
    constexpr const char *script = R"sh((trap "" PIPE; echo; read line && exit
        [ -z "$1" ] || mv -- "$0" "$1.unfinished-$$"; rm -rf -- "${0%/*}"); exit)sh";
    std::vector<std::string> words = command.words(request);
    words.insert(
        words.end(),
        {"--", "/bin/sh", "-c", script, command.output, isStandardOutput(request.output) ? "" : request.output});
    return words;
}

/// Null if perf ended first, and then `refusal` says why.
std::unique_ptr<PerfProcess> tryToAttach(const RecordRequest &request, PerfCommand &command, std::string &refusal)
{
    for (int triesLeft = 5;; --triesLeft) {
        std::error_code ignored;
        std::filesystem::remove(command.output, ignored);
        auto perf = std::make_unique<PerfProcess>(request, command);
        if (perf->waitUntilAttached())
            return perf;
        // perf gives up if one of a job's processes ends just before it attaches.
        const std::vector<TargetId> pids = resolveTarget(request);
        if (pids.empty() || pids == command.pids || triesLeft == 0) {
            const Ending ending = perf->finish();
            refusal = explainFailure(request, command, ending, perf->errors());
            return nullptr;
        }
        command.pids = pids;
    }
}

} // namespace

PerfProcess::PerfProcess(const RecordRequest &request, const PerfCommand &command)
    : m_errors(memfd_create("perf-errors", MFD_CLOEXEC)),
      m_process(withHandshake(request, command),
                {.descriptors = {{m_control.theirs.number(), STDIN_FILENO},
                                 {m_control.theirs.number(), STDOUT_FILENO},
                                 {m_errors.number(), STDERR_FILENO}},
                 .hasOwnGroup = true})
{
    m_control.theirs = Descriptor();
}

bool PerfProcess::waitUntilAttached()
{
    for (bool hadEnded = false; !hadEnded;) {
        hadEnded = hasEnded();
        if (const auto message = m_control.receive(1, std::chrono::milliseconds(20)))
            return !message->empty();
    }
    return false;
}

Ending PerfProcess::finish()
{
    m_control.send("stop\n");
    // An old perf can overlook a signal that comes just before it sleeps.
    for (int waited = 1; !m_process.ending(); ++waited) {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
        if (waited % 500 == 0)
            m_process.send(SIGCHLD);
    }
    return m_process.wait();
}

std::string PerfProcess::errors() const
{
    return readKernelFile(fmt::format("/proc/self/fd/{}", m_errors.number())).value_or("");
}

std::unique_ptr<PerfProcess> attachPerf(const RecordRequest &request, PerfCommand &command)
{
    std::string refusal;
    if (auto perf = tryToAttach(request, command, refusal))
        return perf;
    // What works depends on perf's version and build, on the kernel and on rights, so only a trial tells.
    const auto works = [&] {
        const std::unique_ptr<PerfProcess> trial = tryToAttach(request, command, refusal);
        if (trial)
            trial->finish();
        return trial != nullptr;
    };
    std::set<PerfFeature> wanted = std::exchange(command.features, {PerfFeature::UserStacksOnly});
    wanted.erase(PerfFeature::UserStacksOnly);
    if (!works()) {
        command.features.clear();
        if (!works())
            throw Error(refusal);
    }
    for (const PerfFeature feature : wanted) {
        command.features.insert(feature);
        if (!works())
            command.features.erase(feature);
    }
    if (auto perf = tryToAttach(request, command, refusal))
        return perf;
    throw Error(refusal);
}

} // namespace corelane
