#include "core/formats/perf/waitlog.h"

#include "core/base/limits.h"
#include "core/base/saturating.h"
#include "core/base/text.h"
#include "core/import/waits/handovers.h"
#include "core/io/cursor.h"
#include "core/io/waitattachments.h"
#include "core/symbols/stackresolver.h"
#include "core/trace/schedule.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <map>

namespace corelane::perf {
namespace {

class WaitLogDecoder {
public:
    WaitLogDecoder(const Trace &trace, const AddressHistory &addresses)
        : m_schedule(*trace.recorded), m_span(m_schedule.span), m_addresses(addresses), m_resolver(addresses, m_stacks),
          m_threads(trace.threads.size())
    {
        for (ThreadIndex thread = 0; thread < trace.threads.size(); ++thread) {
            if (const std::vector<StateChange> &changes = trace.recorded->threads[thread]; !changes.empty())
                m_lives[{trace.threads[thread].tid, changes.front().time}] = thread;
        }
    }

    /// Throws `DamagedStream` where it cannot go on, and keeps what came before.
    void read(ByteStream &stream, const Job &job)
    {
        constexpr std::uint32_t largestChunk = 1 << 20;
        std::string bytes = readPrefix(stream, WaitLogPage);
        WaitLogHeader header{};
        std::memcpy(&header, bytes.data(), std::min(bytes.size(), sizeof header));
        if (std::memcmp(header.magic, WAIT_LOG_MAGIC, sizeof header.magic) != 0 || header.version != WaitLogVersion)
            throw DamagedStream("the log of waits has no header that this version knows");
        addSaturating(lost, header.lost);
        for (bytes.resize(WaitLogPage); stream.read(std::span(bytes).first(WaitLogPage)) == WaitLogPage;) {
            job.checkStop();
            WaitLogChunk chunk{};
            std::memcpy(&chunk, bytes.data(), sizeof chunk);
            if (chunk.bytes == 0)
                continue;
            if (chunk.bytes % WaitLogPage != 0 || chunk.bytes > largestChunk || stream.position() > limits::heldBytes
                || chunk.entries > (chunk.bytes - sizeof chunk) / sizeof(WaitLogEntry)) {
                ++damagedPages;
                continue;
            }
            bytes.resize(std::max<std::size_t>(bytes.size(), chunk.bytes));
            const std::size_t got =
                WaitLogPage + stream.read(std::span(bytes).subspan(WaitLogPage, chunk.bytes - WaitLogPage));
            m_entries.resize(std::min<std::size_t>(chunk.entries, (got - sizeof chunk) / sizeof(WaitLogEntry)));
            std::ranges::copy(std::span(bytes).subspan(sizeof chunk, std::span(m_entries).size_bytes()),
                              reinterpret_cast<char *>(m_entries.data()));
            damagedPages += got < chunk.bytes ? 1 : 0;
            m_hasLoggingWorkers = m_hasLoggingWorkers || chunk.tid != chunk.pid;
            readChunk(chunk);
        }
    }

    /// Those that blocked again and again without logging a call.
    [[nodiscard]] std::int64_t silentThreads() const
    {
        constexpr std::ptrdiff_t fewestBlocks = 20;
        std::int64_t count = 0;
        for (ThreadIndex thread = 0; thread < m_threads.size(); ++thread)
            count += m_threads[thread].calls.empty()
                && std::ranges::count(m_schedule.threads[thread], ThreadState::Blocked, &StateChange::state)
                    >= fewestBlocks;
        return count;
    }

    /// Whether the calls can only be those of `env` or a shell: they are of main threads, and few beside the blocks.
    [[nodiscard]] bool coversOnlyLauncher() const
    {
        constexpr std::int64_t mostBlocksForCall = 10;
        std::int64_t blocks = 0;
        for (const std::vector<StateChange> &changes : m_schedule.threads)
            blocks += std::ranges::count(changes, ThreadState::Blocked, &StateChange::state);
        return !m_hasLoggingWorkers && blocks > callCount * mostBlocksForCall;
    }

    /// By thread, then by time.
    [[nodiscard]] std::vector<LoggedCall> takeCalls()
    {
        std::vector<LoggedCall> calls;
        calls.reserve(std::size_t(callCount));
        for (LoggingThread &thread : m_threads) {
            if (thread.isInCall)
                leaveOpen(thread.calls.back());
            calls.insert(calls.end(), thread.calls.begin(), thread.calls.end());
            thread = {};
        }
        return calls;
    }

    [[nodiscard]] Profile takeStacks() { return m_stacks.finish(); }

    std::int64_t chunks = 0;
    std::int64_t callCount = 0;
    std::int64_t thinned = 0;
    std::int64_t lost = 0;
    std::int64_t damagedPages = 0;

private:
    struct LoggingThread {
        std::vector<LoggedCall> calls;
        /// By the thread's own numbers.
        std::vector<std::uint32_t> stacks;
        Time latest = 0;
        bool isInCall = false;
        /// A call that a signal handler's calls broke into, and that may go on after them.
        std::optional<LoggedCall> interrupted;
    };

    /// A call has no end either because the thread never returned, or because the log stopped. Only in the second case
    /// does the thread work on.
    void leaveOpen(LoggedCall &call) const
    {
        constexpr Time longestExit = 5'000'000;
        Time ran = 0;
        for (std::size_t index = m_schedule.stateIndexAt(call.thread, call.span.begin);
             lost > 0 && index < m_schedule.threads[call.thread].size(); ++index) {
            if (m_schedule.threads[call.thread][index].state == ThreadState::Running)
                ran += m_schedule.stateSpan(call.thread, index).clippedTo({call.span.begin, m_span.end}).length();
        }
        call.isUnfinished = ran < longestExit;
        call.outcome = WaitLogFailed;
    }

    void readChunk(const WaitLogChunk &chunk)
    {
        ++chunks;
        addSaturating(thinned, chunk.thinned);
        if (m_entries.empty() || m_entries.front().time > std::uint64_t(limits::time))
            return;
        const auto life = m_lives.upper_bound({chunk.tid, Time(m_entries.front().time)});
        if (life == m_lives.begin() || std::prev(life)->first.first != chunk.tid) {
            // In a pid namespace of its own, a thread has another tid than the one that perf knows.
            lost += m_span.contains(Time(m_entries.front().time)) ? std::ssize(m_entries) / 2 : 0;
            return;
        }
        const ThreadIndex index = std::prev(life)->second;
        LoggingThread &thread = m_threads[index];
        const std::pair image(chunk.pid, m_addresses.at(chunk.pid, {m_entries.front().time}).executable);
        const std::uint32_t addressSpace =
            m_addressSpaces.try_emplace(image, std::uint32_t(m_addressSpaces.size()) + 1).first->second;
        const auto read = [&](const WaitLogEntry &entry) {
            if (entry.time <= std::uint64_t(m_span.end) && Time(entry.time) >= m_span.begin)
                readCall(entry, {.thread = index, .addressSpace = addressSpace}, thread);
        };
        std::array<WaitLogEntry, UINT8_MAX + 1> acquisitionOfStack{};
        std::uint64_t holdEnd = 0;
        const auto readAcquisition = [&](const WaitLogEntry &entry) {
            if (entry.stack != 0)
                acquisitionOfStack[std::uint8_t(entry.stack - 1)] = entry;
            read(entry);
            if (entry.value != 0)
                read({.time = holdEnd = entry.time + entry.value, .object = entry.object, .action = WaitLogRelease});
        };
        const auto readRepeats = [&](const WaitLogRepeats &repeats) {
            for (int repeat = 0; repeat < std::min<int>(repeats.count, WaitLogRepeatsInEntry); ++repeat) {
                WaitLogEntry again = acquisitionOfStack[repeats.stacks[repeat]];
                again.time = holdEnd + repeats.gaps[repeat];
                again.value = repeats.lengths[repeat];
                if (again.action == WaitLogAcquire)
                    readAcquisition(again);
                else
                    ++lost;
            }
        };
        for (std::size_t at = 0; at < m_entries.size(); ++at) {
            const WaitLogEntry &entry = m_entries[at];
            if (entry.action == WaitLogStack)
                at += readStack(at, chunk.pid, thread);
            else if (entry.action == WaitLogRepeat)
                readRepeats(std::bit_cast<WaitLogRepeats>(entry));
            else if (entry.action < WaitLogBegin || entry.action > WaitLogSignal || entry.call >= WaitLogCallCount)
                ++lost;
            else if (entry.action == WaitLogAcquire)
                readAcquisition(entry);
            else
                read(entry);
        }
    }

    /// Returns how many entries its addresses take.
    std::size_t readStack(std::size_t at, std::int32_t pid, LoggingThread &thread)
    {
        constexpr std::size_t perEntry = sizeof(WaitLogEntry) / sizeof(std::uint64_t);
        constexpr std::size_t mostStacks = 1024;
        constexpr std::size_t mostFrames = 256;
        const WaitLogEntry &entry = m_entries[at];
        const std::size_t frames =
            std::min({std::size_t(entry.value), (m_entries.size() - at - 1) * perEntry, mostFrames});
        if (frames > 0 && entry.stack < mostStacks) {
            std::vector<std::uint64_t> addresses(frames);
            std::memcpy(addresses.data(), &m_entries[at + 1], std::span(addresses).size_bytes());
            m_resolver.enter(pid, {entry.time});
            thread.stacks.resize(std::max<std::size_t>(thread.stacks.size(), entry.stack + 1), noIndex);
            thread.stacks[entry.stack] = m_resolver.stack(addresses);
        }
        return (frames + perEntry - 1) / perEntry;
    }

    void readCall(const WaitLogEntry &entry, LoggedCall call, LoggingThread &thread)
    {
        const Time before = thread.latest;
        const Time time = thread.latest = std::max(before, Time(entry.time));
        const bool wasInCall = std::exchange(thread.isInCall, entry.action == WaitLogBegin);
        const bool endsCall = entry.action == WaitLogEnd && wasInCall && thread.calls.back().call == entry.call;
        if (wasInCall && !endsCall) {
            thread.calls.back().span.end = time;
            thread.calls.back().outcome = WaitLogFailed;
            thread.interrupted = thread.calls.back();
        }
        if (entry.action != WaitLogEnd) {
            call.span = {time, time};
            call.object = entry.object;
            call.stack = entry.stack < thread.stacks.size() ? thread.stacks[entry.stack] : noIndex;
            call.value = entry.action == WaitLogAcquire ? 0 : entry.value;
            call.action = WaitLogAction(entry.action);
            call.call = WaitLogCall(entry.call);
            thread.calls.push_back(call);
            ++callCount;
            return;
        }
        if (!endsCall) {
            if (wasInCall || !thread.interrupted || thread.interrupted->call != entry.call)
                return;
            thread.calls.push_back(*std::exchange(thread.interrupted, std::nullopt));
            thread.calls.back().span.begin = before;
            thread.calls.back().value = 0;
        }
        thread.calls.back().span.end = time;
        thread.calls.back().result = entry.object;
        if (entry.call == WaitLogSleep && entry.object != 0)
            thread.calls.back().value = std::uint32_t(entry.object);
        thread.calls.back().outcome = WaitLogOutcome(std::min<std::uint32_t>(entry.value, WaitLogFailed));
    }

    const Schedule &m_schedule;
    Span m_span;
    const AddressHistory &m_addresses;
    ProfileBuilder m_stacks;
    StackResolver m_resolver;
    std::vector<LoggingThread> m_threads;
    /// By tid and start.
    std::map<std::pair<TargetId, Time>, ThreadIndex> m_lives;
    std::map<std::pair<std::int32_t, std::uint32_t>, std::uint32_t> m_addressSpaces;
    std::vector<WaitLogEntry> m_entries;
    bool m_hasLoggingWorkers = false;
};

std::vector<MachineReading> readReadings(Trace &trace, Attachments &attachments, const std::filesystem::path &file,
                                         const Job &job)
{
    std::vector<MachineReading> readings;
    Time recorder = 0;
    const auto read = [&](ByteStream &stream, std::uint32_t /*version*/) {
        const std::string bytes = readWhole(stream, file).bytes;
        for (Cursor fields(bytes); fields.left() > 0;) {
            MachineReading reading;
            for (Time *field : {&reading.time, &reading.busy, &reading.throttled})
                *field = std::clamp(fields.read<Time>(), -limits::time, limits::time);
            recorder = std::clamp(fields.read<Time>(), recorder, limits::time);
            if (readings.empty() || reading.time > readings.back().time)
                readings.push_back(reading);
        }
    };
    attachments.read(readingsAttachment, read, job);
    if (!readings.empty())
        trace.counts.push_back({"recorder_ns", recorder});
    return readings;
}

} // namespace

void addLoggedWaits(Trace &trace, Attachments &attachments, const AddressHistory &addresses,
                    const std::filesystem::path &file, const Job &job)
{
    if (!trace.recorded || attachments.empty())
        return;
    WaitLogDecoder decoder(trace, addresses);
    attachments.read(
        waitLogAttachment, [&](ByteStream &stream, std::uint32_t /*version*/) { decoder.read(stream, job); }, job);
    Synchronization synchronization;
    const std::int64_t silent =
        decoder.chunks > 0 && decoder.lost == 0 && decoder.damagedPages == 0 ? decoder.silentThreads() : 0;
    if (decoder.chunks > 0 && (silent == 0 || !decoder.coversOnlyLauncher())) {
        synchronization = linkCalls(decoder.takeCalls(), trace, job);
        synchronization.stacks = decoder.takeStacks();
        synchronization.isThinned = decoder.thinned > 0 || decoder.lost > 0;
        Schedule schedule = withHandovers(*trace.recorded, synchronization);
        measureWaits(synchronization, schedule);
        trace.recorded = std::make_shared<const Schedule>(std::move(schedule));
        trace.counts.insert(
            trace.counts.end(),
            {{"logged_calls", decoder.callCount}, {"thinned_calls", decoder.thinned}, {"lost_calls", decoder.lost}});
    }
    const auto warn = [&](const char *code, std::int64_t count, const std::string &cause, std::string_view nextStep) {
        if (count == 0)
            return;
        trace.diagnostics.push_back({code, count});
        trace.warnings.push_back(fileMessage(file, {}, cause, nextStep));
    };
    warn("thinned_calls", decoder.thinned,
         fmt::format("the log of waits thinned out, and left out {} past {} a second in one thread",
                     formatCount(decoder.thinned, "call"), formatCount(WaitLogEntriesPerSecond / 2)),
         "Calls that waited were kept first.");
    warn("lost_calls", decoder.lost,
         "the log of waits lacks some calls, since it was full or a process had shut itself off from it",
         "Their waits are of the kind \"other\". Record a shorter run, outside any sandbox.");
    warn("unlogged_threads", silent,
         fmt::format("the log of waits has no call of {} that often blocked: their program may be static or Go's, or "
                     "started with a cleared environment",
                     formatCount(silent, "thread")),
         "To see their locks, record that program itself.");
    warn("damaged_wait_log", decoder.damagedPages,
         "the log of waits is damaged or cut short, so some waits are missing", "Record again.");
    synchronization.readings = readReadings(trace, attachments, file, job);
    if (synchronization.isLogged || !synchronization.readings.empty())
        trace.synchronization = std::make_shared<const Synchronization>(std::move(synchronization));
}

} // namespace corelane::perf
