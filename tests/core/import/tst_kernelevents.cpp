#include "core/formats/load.h"
#include "tests/support/describeslices.h"
#include "tests/support/perfettobytes.h"
#include "tests/support/perfwriter.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <QRegularExpression>
#include <fmt/format.h>

#include <random>

namespace corelane::test {
namespace {

struct EventField {
    std::string name;
    std::uint32_t perfettoNumber = 0;
    std::variant<std::int64_t, std::string> value;
};

/// A kernel event in no format.
struct AnyEvent {
    Time time = 0;
    int cpu = 0;
    TargetId tid = 0;
    bool inInterrupt = false;
    std::string name;
    std::uint32_t perfettoNumber = 0;
    std::vector<EventField> fields;
};

/// Plays a machine on which threads run, sleep, call the kernel, exit and leave their tids to new ones.
class RandomMachine {
public:
    explicit RandomMachine(std::uint32_t seed) : m_random(seed)
    {
        for (int step = 0; step < 400; ++step)
            play(int(m_random() % m_running.size()));
    }

    std::vector<AnyEvent> events;
    int lives = 0;

private:
    enum class State { Unborn, Runnable, Running, Asleep };

    void add(int cpu, std::string name, std::uint32_t number, std::vector<EventField> fields, bool inInterrupt = false)
    {
        m_now += 1000 * Time(1 + m_random() % 50);
        events.push_back({m_now, cpu, m_running.at(cpu), inInterrupt, std::move(name), number, std::move(fields)});
    }

    TargetId pick(State state)
    {
        const TargetId tid = 1 + TargetId(m_random() % 6);
        return m_states[tid] == state ? tid : 0;
    }

    void wake(int cpu, TargetId tid, bool isNew, bool inInterrupt)
    {
        m_states[tid] = State::Runnable;
        add(cpu, isNew ? "sched_wakeup_new" : "sched_waking", isNew ? 114 : 20,
            {{"comm", 1, m_names[tid]}, {"pid", 2, tid}, {"prio", 3, 120}}, inInterrupt);
    }

    void contextSwitch(int cpu)
    {
        const TargetId from = m_running.at(cpu);
        const TargetId to = pick(State::Runnable);
        const std::int64_t state = from == 0 ? 0 : std::array{0, 256, 1, 1, 2, 32}.at(m_random() % 6);
        if (from != 0 && state == 1)
            add(cpu, "sys_enter", 329, {{"id", 1, 202}});
        add(cpu, "sched_switch", 4,
            {{"prev_comm", 1, m_names[from]},
             {"prev_pid", 2, from},
             {"prev_prio", 3, 120},
             {"prev_state", 4, state},
             {"next_comm", 5, m_names[to]},
             {"next_pid", 6, to},
             {"next_prio", 7, 120}});
        m_states[from] = state == 32 ? State::Unborn : (state % 256 == 0 ? State::Runnable : State::Asleep);
        m_states[to] = State::Running;
        m_running.at(cpu) = to;
        if (to != 0)
            add(cpu, "sys_exit", 330, {{"id", 1, 202}, {"ret", 2, 0}});
    }

    void play(int cpu)
    {
        const auto choice = m_random() % 8;
        if (const TargetId born = pick(State::Unborn); choice == 0 && born != 0) {
            m_names[born] = fmt::format("life {}", ++lives);
            wake(cpu, born, true, false);
        } else if (const TargetId sleeper = pick(State::Asleep); choice < 3 && sleeper != 0) {
            if (choice == 1)
                add(cpu, "irq_handler_entry", 36, {{"irq", 1, 9}, {"name", 2, "disk"}}, true);
            wake(cpu, sleeper, false, choice == 1);
            if (choice == 1)
                add(cpu, "irq_handler_exit", 37, {{"irq", 1, 9}, {"ret", 2, 1}}, true);
        } else if (choice == 3) {
            add(cpu, "cpu_frequency", 11, {{"state", 1, std::int64_t(m_random() % 3'000'000)}, {"cpu_id", 2, cpu}});
        } else {
            contextSwitch(cpu);
        }
    }

    std::mt19937 m_random;
    Time m_now = 1'000'000'000;
    std::array<TargetId, 3> m_running{};
    std::map<TargetId, State> m_states;
    std::map<TargetId, std::string> m_names{{0, "swapper"}};
};

std::string asFtraceText(const std::vector<AnyEvent> &events)
{
    std::string text;
    for (const AnyEvent &event : events) {
        text += fmt::format("<...>-{} [{:03}] d.{}1 {}.{:09}: {}:", event.tid, event.cpu, event.inInterrupt ? 'h' : '.',
                            event.time / 1'000'000'000, event.time % 1'000'000'000, event.name);
        for (const EventField &field : event.fields)
            text +=
                std::visit([&](const auto &value) { return fmt::format(" {}={}", field.name, value); }, field.value);
        text += '\n';
    }
    return QByteArray::fromStdString(text).replace(" id=202 ret=", " NR 202 = ").replace(" id=", " NR ").toStdString();
}

/// All of one core before the next, so that a tid's second life comes before the end of its first.
std::string asPerfetto(const std::vector<AnyEvent> &events)
{
    std::map<int, std::string> cores;
    for (const AnyEvent &event : events) {
        std::string fields;
        for (const EventField &field : event.fields) {
            const auto *text = std::get_if<std::string>(&field.value);
            fields += text ? proto::bytes(field.perfettoNumber, *text)
                           : proto::number(field.perfettoNumber, std::get<0>(field.value));
        }
        cores[event.cpu] += proto::bytes(2,
                                         proto::number(1, event.time) + proto::number(2, event.tid)
                                             + proto::number(5, event.inInterrupt ? 8 : 0)
                                             + proto::bytes(event.perfettoNumber, fields));
    }
    std::string trace;
    for (const auto &[cpu, bundle] : cores)
        trace += proto::bundlePacket(cpu, bundle);
    return trace;
}

std::string asPerfData(std::vector<AnyEvent> events)
{
    constexpr std::uint64_t sampleFields = PerfEvent::usualFields | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_RAW;
    std::ranges::stable_sort(events, std::greater(), &AnyEvent::cpu);
    std::map<std::uint32_t, std::size_t> indexes;
    std::vector<PerfEvent> kinds;
    for (const AnyEvent &event : events) {
        if (!indexes.try_emplace(event.perfettoNumber, kinds.size()).second)
            continue;
        kinds.push_back(
            {.fields = sampleFields, .tracepoint = 1000 + event.perfettoNumber, .tracepointName = event.name});
        for (int offset = 8; const EventField &field : event.fields) {
            const bool isText = field.value.index() == 1;
            kinds.back().layout +=
                fmt::format("\tfield:{} {}{};\toffset:{};\tsize:{};\tsigned:1;\n", isText ? "char" : "long", field.name,
                            isText ? "[16]" : "", offset, isText ? 16 : 8);
            offset += isText ? 16 : 8;
        }
    }
    PerfWriter writer(kinds);
    for (const AnyEvent &event : events) {
        std::string raw = writer.number(0, 2) + writer.number(event.inInterrupt ? 8 : 0, 6);
        for (const EventField &field : event.fields)
            raw += field.value.index() == 1 ? (std::get<1>(field.value) + std::string(16, 0)).substr(0, 16)
                                            : writer.number(std::uint64_t(std::get<0>(field.value)));
        writer.sample({event.time, event.cpu, event.tid, event.tid, indexes[event.perfettoNumber]}, 0, {}, raw);
    }
    return writer.bytes();
}

std::shared_ptr<const Trace> loadKernelTrace(std::string_view bytes)
{
    return loadTrace({Scratch().write("input", bytes)}, {}, {});
}

QStringList kernelTables(const std::shared_ptr<const Trace> &trace)
{
    const Query query = queryOf(trace);
    QStringList rows = rowsOf("threads", query, {"tid", "name", "runs", "cpu_ns", "runnable_ns"})
        + rowsOf("runs", query, {"core", "tid", "start", "end", "reason"})
        + rowsOf("cores", query, {"core", "busy_ns", "idle", "migrations"})
        + rowsOf("latency", query, {"tid", "wakes", "total_ns", "max_waker"})
        + rowsOf("account", query, {"cause", "core_ns", "detail"}) + describeCounters(*trace)
        + describeSlices(*trace).replaceInStrings(" args=", "");
    rows.sort();
    return rows;
}

std::string switchLine(const char *time, int cpu, int from, char state, int to)
{
    return fmt::format("t-{0} [{1:03}] {2}: sched_switch: t:{0} [120] {3} ==> t:{4} [120]\n", from, cpu, time, state,
                       to);
}

} // namespace

class TestKernelEvents : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyFormatGivesTheSameTables()
    {
        for (std::uint32_t seed = 1; seed <= 8; ++seed) {
            const RandomMachine machine(seed);
            const auto text = loadKernelTrace(asFtraceText(machine.events));
            QVERIFY(machine.lives > 6 && text->warnings.empty());
            QCOMPARE(std::ssize(text->threads), machine.lives);
            QCOMPARE(kernelTables(loadKernelTrace(asPerfetto(machine.events))), kernelTables(text));
            QCOMPARE(kernelTables(loadKernelTrace(asPerfData(machine.events))), kernelTables(text));
        }
    }

    void aReusedPidIsANewThreadAndANewProcess()
    {
        PerfWriter writer;
        for (const auto &[name, start, end] : {std::tuple("rm", 200, 210), std::tuple("cc1", 100, 190)}) {
            writer.fork({start - 1, 0, 5}, 7, 7);
            writer.switchIn({start, 1, 7});
            writer.name({start + 1, 1, 7}, name, true);
            writer.exit({end, 1, 7});
        }
        const Query query = queryOf(loadKernelTrace(writer.bytes()));
        QCOMPARE(rowsOf("threads", query, {"tid", "name", "cpu_ns"}).filter(QRegularExpression("^7")),
                 QStringList({"7 cc1 90", "7 rm 10"}));
        QCOMPARE(std::ranges::count(query.trace->processes, 7, &Process::pid), 2);
    }

    void cloneFlagsPlaceAThreadInItsProcess()
    {
        const auto trace = loadKernelTrace(
            "app-10 (10) [000] .... 1.0: task_newtask: pid=11 comm=app clone_flags=10000 oom_score_adj=0\n"
            "app-10 (10) [000] .... 1.1: task_newtask: pid=12 comm=app clone_flags=1200000 oom_score_adj=0\n"
            + switchLine("1.2", 0, 10, 'S', 11) + switchLine("1.3", 0, 11, 'X', 12));
        QCOMPARE(rowsOf("threads", queryOf(trace), {"pid", "tid"}), QStringList({"10 11", "10 10", "12 12"}));
        QCOMPARE(trace->processes.at(1).parent, 10);
    }

    void aWaitAcrossALossIsUnknown_data()
    {
        QTest::addColumn<std::string>("notice");
        QTest::addColumn<std::string>("time");
        QTest::addColumn<QString>("waits");
        QTest::addColumn<QString>("code");
        using namespace std::string_literals;
        QTest::newRow("a quiet core") << ""s
                                      << "1.002"s
                                      << "2"
                                      << "";
        QTest::newRow("lost events") << "CPU:1 [LOST 5 EVENTS]\n"s
                                     << "1.002"s
                                     << "1"
                                     << "lost_events";
        QTest::newRow("the header") << "# entries-in-buffer/entries-written: 5/9   #P:2\n"s
                                    << "1.002"s
                                    << "1"
                                    << "overwritten_events";
        QTest::newRow("a late start") << "##### CPU 1 buffer started ####\n"s
                                      << "1.002"s
                                      << "1"
                                      << "overwritten_events";
        QTest::newRow("no notice") << ""s
                                   << "1.7"s
                                   << "1"
                                   << "wait_before_first_record";
    }

    void aWaitAcrossALossIsUnknown()
    {
        QFETCH(std::string, notice);
        QFETCH(std::string, time);
        QFETCH(QString, code);
        const auto trace = loadKernelTrace(
            switchLine("1.0", 0, 0, 'R', 1) + "t-1 [000] 1.001: sched_wakeup: t:2 [120]\n" + notice
            + switchLine(time.c_str(), 1, 0, 'R', 2) + switchLine("2.0", 1, 2, 'S', 0)
            + "t-1 [000] 2.1: sched_wakeup: t:2 [120]<CANT FIND FIELD success>\n" + switchLine("2.2", 1, 0, 'R', 2));
        QTEST(rowsOf("latency", queryOf(trace), {"wakes"}).join(' '), "waits");
        QCOMPARE(warnsOf(*trace, "lost"), !code.isEmpty());
        QVERIFY(code.isEmpty() || diagnosed(*trace, code.toStdString()) > 0);
    }

    void theInterruptFlagMayBeInAnyColumn()
    {
        std::string found;
        for (const char *flags :
             {"d.h3", "dNs.", "d..h3..", "d.LH3..", "d.Z1.", "d..3", "d.L.3..", "dNL.f.1", "...."}) {
            const auto trace = loadKernelTrace(fmt::format("t-1 [000] {} 1.0: sched_wakeup: t:2 [120]\n", flags)
                                               + switchLine("1.001", 0, 1, 'S', 2));
            found += trace->recorded->threads.at(1).at(0).detail == noThread ? 'i' : 't';
        }
        QCOMPARE(found, "iiiiitttt");
    }

    void interruptsTakeTheirTimeFromWhatIsBeneath()
    {
        const auto line = [](const char *time, const char *event) {
            return fmt::format("t-0 [000] d.h. 0.000000{}: {}\n", time, event);
        };
        const auto trace = loadKernelTrace(
            switchLine("0.000000100", 0, 0, 'R', 1) + line("110", "softirq_entry: vec=3 [action=NET_RX]")
            + line("120", "local_timer_entry: vector=236") + line("125", "local_timer_exit: vector=236")
            + line("130", "softirq_exit: vec=3 [action=NET_RX]") + switchLine("0.000000150", 0, 1, 'S', 0)
            + line("160", "irq_handler_entry: irq=9 name=acpi bus") + line("165", "irq_handler_exit: irq=9 ret=handled")
            + line("170", "irq_handler_entry: irq=9 name=acpi") + line("180", "cpu_idle: state=1 cpu_id=0")
            + line("200", "cpu_idle: state=4294967295 cpu_id=0"));
        QCOMPARE(trace->recorded->cores[0].interrupts,
                 (std::vector<Interrupt>{{{110, 120}, true}, {{120, 125}}, {{125, 130}, true}, {{160, 165}}}));
        const QStringList account = rowsOf("account", queryOf(trace), {"cause", "core_ns", "detail"});
        QCOMPARE(account.filter(QRegularExpression(" [1-9]")),
                 QStringList({"running 30 ", "blocked 45 sleep 100%", "interrupts 25 hard 40%, soft 60%"}));
        QCOMPARE(describeSlices(*trace),
                 QStringList({"core 0 Interrupts: IRQ 9 (acpi bus) [irq] 160-165 irq=9 name=acpi bus",
                              "core 0 Interrupts: softirq NET_RX > local_timer [irq] 120-125 vector=236",
                              "core 0 Interrupts: softirq NET_RX [softirq] 110-130 vec=3 action=NET_RX"}));
        QCOMPARE(describeCounters(*trace), QStringList("core 0: Idle state  180=1 200=-1"));
        QCOMPARE(countOf(*trace, "slices"), 0);
        QCOMPARE(diagnosed(*trace, "unmatched_interrupt"), 1);
    }

    void markersAndOtherEventsAreAllKept()
    {
        std::string text;
        int time = 10;
        for (const char *event :
             {"tracing_mark_write.llvm.123: B|5|draw", "print: 0xffffffff8100: I|5|tick",
              "print: tracing_mark_write.cfi_jt: E|5|", "tracing_mark_write: S|5|load|a|7",
              "tracing_mark_write: G|5|net|get|1", "tracing_mark_write: N|5|net|retry", "tracing_mark_write: H|5|net|1",
              "tracing_mark_write: F|5|load|a|7", "tracing_mark_write: hello",
              "block:block_rq_issue: 8,0 W bytes=4096 comm=a b", "sys_read(fd: 3, count: 1f)"})
            text += fmt::format("ui-7 [000] 0.0000000{}: {}\n", time++, event);
        QCOMPARE(describeSlices(*loadKernelTrace(text)),
                 QStringList({"process 5 load|a: load|a 13-17", "process 5 net: get 14-16", "process 5 net: retry 15",
                              "thread 7: block_rq_issue [kernel] 19 text=8,0 W bytes=4096 comm=a b",
                              "thread 7: draw 10-12", "thread 7: draw > tick [marker] 11",
                              "thread 7: hello [marker] 18", "thread 7: sys_enter_read [kernel] 20 fd=3 count=1f"}));
    }
};

const Suite<TestKernelEvents> kernelEventsSuite;

} // namespace corelane::test

#include "tst_kernelevents.moc"
