#include "core/formats/perf/waitlog.h"
#include "core/import/waits/naming.h"
#include "core/io/waitattachments.h"
#include "core/predict/predictor.h"
#include "core/tracer/waits/log.h"
#include "tests/fuzz/target.h"
#include "tests/support/loggedprogram.h"

#include <cstring>

namespace corelane::fuzz {
namespace {

using test::Action;

/// Three threads, 101 to 103, that run and block for some 20 ms.
Trace unloggedTrace()
{
    const test::Actions round{
        {Action::Work, 500'000}, {Action::Lock, 1}, {Action::Sleep, 900'000}, {Action::Unlock, 1}};
    Trace trace = *test::recordLogged({std::vector(3, test::timesOver(6, round)), 2});
    trace.synchronization = nullptr;
    return trace;
}

/// A log in which each thread makes calls of that kind, in every way.
std::string logOfCalls(WaitLogCall call)
{
    std::string log(std::size_t(4) * WaitLogPage, '\0');
    const WaitLogHeader header{WAIT_LOG_MAGIC, WaitLogVersion};
    std::memcpy(log.data(), &header, sizeof header);
    for (std::int32_t thread = 1; thread <= 3; ++thread) {
        std::vector<WaitLogEntry> entries{{0, 0, 2, 1, WaitLogStack}, {0x1000, 0x2000}};
        for (std::uint64_t step = 0; step < 20; ++step) {
            static constexpr std::array actions{WaitLogBegin, WaitLogEnd, WaitLogAcquire, WaitLogSignal,
                                                WaitLogRelease};
            entries.push_back({step * 900'000 + std::uint64_t(thread) * 200'000, 64, 0, 1,
                               std::uint8_t(actions[step % actions.size()]), std::uint8_t(call)});
        }
        const WaitLogChunk chunk{WaitLogPage, 100, 100 + thread, std::uint32_t(entries.size())};
        char *page = &log[std::size_t(thread) * WaitLogPage];
        std::memcpy(page, &chunk, sizeof chunk);
        std::memcpy(page + sizeof chunk, entries.data(), std::span(entries).size_bytes());
    }
    return log;
}

Seeds waitLogSeeds()
{
    Seeds seeds;
    for (int call = 0; call < WaitLogCallCount; ++call)
        seeds.push_back(logOfCalls(WaitLogCall(call)));
    return seeds;
}

void readWaitLog(std::string_view input)
{
    static const Trace unlogged = unloggedTrace();
    const std::filesystem::path file = place("waits.data", "x");
    appendAttachment(file, waitLogAttachment, *openMemory(input));
    Attachments attachments(file, 1, serialJob());
    Trace trace = unlogged;
    perf::addLoggedWaits(trace, attachments, {}, file, serialJob());
    symbolizeWithWaits(trace, {}, serialJob());
    Query query = test::queryOf(std::make_shared<const Trace>(std::move(trace)));
    makeTables(query);
    if (!whyUnpredictable(*query.trace).empty())
        return;
    query.choice = {ScheduleKind::Predicted, {}, {std::int64_t(input.size() % 3) + 1}};
    try {
        query.schedule = makeSchedule(*query.trace, query.choice, serialJob());
    } catch (const Error &error) {
        throw std::logic_error(std::string("every recording must be predictable: ") + error.what());
    }
    makeTables(query);
}

const Registered<Target> waitLogTarget({"wait-log", 55, waitLogSeeds, readWaitLog});

} // namespace
} // namespace corelane::fuzz
