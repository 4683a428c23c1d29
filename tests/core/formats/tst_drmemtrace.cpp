#include "core/base/error.h"
#include "core/formats/drmemtrace/modules.h"
#include "core/formats/drmemtrace/syscallnames.h"
#include "core/formats/load.h"
#include "core/output/overwrite.h"
#include "core/trace/instructionprofiler.h"
#include "core/trace/schedulingevents.h"
#include "core/trace/slices.h"
#include "tests/support/randomdrmemtrace.h"
#include "tests/support/suite.h"

#include <fmt/format.h>

#include <random>

namespace corelane::test {
namespace {

std::shared_ptr<const Trace> loadDrInputs(Scratch &scratch, const std::vector<DrInput> &inputs)
{
    return loadTrace({writeDrmemtrace(scratch, inputs)}, {}, {});
}

QStringList drRunsOf(const std::shared_ptr<const Trace> &trace)
{
    return rowsOf("runs", queryOf(trace), {"core", "tid", "start", "end", "instructions", "reason"});
}

QString drStatesOf(const Trace &trace, ThreadIndex thread)
{
    QStringList states;
    for (const StateChange &change : trace.recorded->threads[thread]) {
        std::string text = fmt::format("{} {}", change.time, nameOf(change.state));
        if (change.state == ThreadState::Blocked)
            text += " in " + trace.recorded->blockCauses.at(change.detail);
        if (change.woken)
            text += fmt::format(" by {}", trace.threads.at(change.detail).tid);
        states << QString::fromStdString(text);
    }
    return states.join(", ");
}

DrInput &addFutex(DrInput &input, std::array<std::uint64_t, 3> arguments, std::uint64_t result)
{
    constexpr std::uint64_t id = (std::uint64_t(1) << 32) + 202;
    input.syscall(202, true).marker(Marker::FunctionId, id);
    for (const std::uint64_t argument : arguments)
        input.marker(Marker::Argument, argument);
    return input.marker(Marker::FunctionId, id).marker(Marker::ReturnValue, result);
}

/// The pcs in hex, leaf first, with their instructions.
std::map<std::string, std::int64_t> drStacksOf(const Profile &profile)
{
    std::map<std::string, std::int64_t> stacks;
    for (const Sample &sample : profile.samples) {
        std::vector<std::uint64_t> pcs;
        for (const std::uint32_t location : profile.stacks[sample.stack])
            pcs.push_back(profile.locations[location].address);
        stacks[fmt::format("{:x}", fmt::join(pcs, " "))] += sample.value;
    }
    return stacks;
}

QString drStackTextOf(const Trace &trace, ThreadIndex thread = 0, InstructionRange range = {0, INT64_MAX})
{
    QStringList lines;
    for (const auto &[stack, value] : drStacksOf(trace.instructionProfiler->profile({{thread, range}}, {})))
        lines << QString::fromStdString(fmt::format("{}: {}", stack, value));
    return lines.join(", ");
}

} // namespace

class TestDrmemtrace : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void countsEachKindOfRecord()
    {
        DrInput input(1);
        input.stamp(0, 0).instructions(2).record(RecordType::Bundle, 2, 0x0301).record(RecordType::Instruction, 0, 9);
        input.record(RecordType::MaybeFetched, 2, 0x100c).record(RecordType::MaybeFetched, 2, 0x100c).load(8);
        input.record(RecordType(40), 1).record(RecordType::InstructionFlush).record(RecordType::InstructionFlushEnd);
        input.record(RecordType::DataFlush, 64).syscall(0, true).marker(Marker::SyscallTraceStart).at(0x1008);
        input.instructions(1).marker(Marker::HardwareEvent).instructions(1).newChunk().marker(Marker::HardwareReturn);
        input.instructions(1).marker(Marker::SyscallTraceEnd).marker(Marker::KernelEvent).instructions(1).stamp(0, 0);
        Scratch scratch;
        QStringList counts;
        const auto trace = loadDrInputs(scratch, {input.exit()});
        for (const Count &count : trace->counts)
            counts << QString::number(count.value);
        QCOMPARE(counts.join(' '), "9 7 1 3 1 0 1 1 1 4 0 0 1 0 1 1");
    }

    void namesSystemCallsByTheTracesArchitecture()
    {
        using drmemtrace::syscallName;
        QCOMPARE(syscallName(filetype::x64, 202), "futex");
        QCOMPARE(syscallName(filetype::x64, 435), "clone3");
        QCOMPARE(syscallName(filetype::x86, 192), "mmap2");
        QCOMPARE(syscallName(filetype::arm, 248), "exit_group");
        QCOMPARE(syscallName(filetype::aarch64, 222), "mmap");
        QCOMPARE(syscallName(filetype::x64, 400), "syscall_400");
        QCOMPARE(syscallName(filetype::syntheticIsa, 1), "syscall_1");
    }

    void aCutThreadResumesOnceTheCoreIsFree()
    {
        Scratch scratch;
        const auto trace = loadDrInputs(
            scratch,
            {DrInput(1).stamp(0, 0).instructions(5).stamp(50, 0).instructions(1).stamp(60, 3).exit(),
             DrInput(2).stamp(10, 0).instructions(2).stamp(20, 0).instructions(2).stamp(30, 0).instructions(1).exit()});
        QCOMPARE(drRunsOf(trace),
                 QStringList({"0 1 0 10000 5 preempt", "0 2 10000 30000 5 exit", "0 1 30000 60000 1 migrate",
                              "3 1 60000 60000 0 exit"}));
        QCOMPARE(drStatesOf(*trace, 0), "0 running, 10000 runnable, 30000 running, 60000 running, 60000 absent");
        QVERIFY((trace->recorded->cores[0].instructions[2] == InstructionRange{5, 1}));
        QVERIFY(trace->recorded->switchesInferred && !trace->recorded->gapsAreIdle);
    }

    void aCallBlocksFrom600MicrosecondsAndVersion6()
    {
        const auto statesFor = [](std::uint64_t latency, std::uint64_t version) {
            Scratch scratch;
            DrInput input(1, 1, DrInput::usualFileType, version);
            input.stamp(0, 0).instructions(1).stamp(1, 0).syscall(7, true).stamp(1 + latency, 0).exit();
            return drStatesOf(*loadDrInputs(scratch, {input}), 0);
        };
        QCOMPARE(statesFor(600, 6), "0 running, 1000 blocked in poll, 601000 running, 601000 absent");
        QCOMPARE(statesFor(599, 6), "0 running, 600000 absent");
        QCOMPARE(statesFor(600, 5), "0 running, 601000 absent");
    }

    void betweenWindowsAndOnUnknownCpusTheStateIsUnknown()
    {
        DrInput input(1);
        input.stamp(0, 4097).instructions(1).stamp(999'999, 4097).instructions(1).marker(Marker::Window, 1);
        input.stamp(5, 4097).stamp(7, -1).stamp(9, 2).exit();
        Scratch scratch;
        const auto trace = loadDrInputs(scratch, {input});
        QCOMPARE(drStatesOf(*trace, 0),
                 "0 running, 5000 unknown, 5000 running, 7000 unknown, 9000 running, 9000 absent");
        QCOMPARE(trace->recorded->cores.size(), 2);
        QCOMPARE(labelOf(trace->recorded->cores[1]), "Core 1, node 1");
    }

    void runsNeverOverlapAndHoldEveryInstruction()
    {
        for (unsigned seed = 0; seed < 20; ++seed) {
            Scratch scratch;
            const auto trace = loadDrInputs(scratch, randomDrInputs(seed, 5, 200));
            std::int64_t instructions = 0;
            for (const CoreLane &core : trace->recorded->cores) {
                Time free = 0;
                for (std::size_t index = 0; index < core.runs.size(); ++index) {
                    const Span span = core.runs[index].span;
                    QVERIFY(std::exchange(free, span.end) <= span.begin && span.begin <= span.end);
                    instructions += core.instructions[index].count;
                }
            }
            QCOMPARE(instructions, countOf(*trace, "instructions"));
            for (const std::vector<StateChange> &changes : trace->recorded->threads)
                QVERIFY(std::ranges::is_sorted(changes, {}, &StateChange::time));
        }
    }

    void coreShardedInputsAreCoresInSteps()
    {
        constexpr std::uint64_t fileType = DrInput::usualFileType | filetype::coreSharded;
        DrInput first(-1, -1, fileType);
        first.marker(Marker::CoreIdle).marker(Marker::CoreIdle).thread(8).instructions(2).thread(9).thread(8);
        first.instructions(1).marker(Marker::CoreWait).marker(Marker::CoreWait).thread(7).instructions(4).exit();
        DrInput second(7, 1, fileType);
        second.instructions(3).syscall(0, true).marker(Marker::CoreIdle).record(RecordType::Footer);
        Scratch scratch;
        scratch.write("cores/0", first.zip());
        scratch.write("cores/1", second.zip());
        const auto trace = loadTrace({scratch.path("cores")}, {}, {});
        QCOMPARE(drRunsOf(trace), QStringList({"0 8 2 5 3 switch", "0 7 7 11 4 exit", "1 7 0 3 3 switch"}));
        QCOMPARE(rowsOf("cores", queryOf(trace), {"idle", "wait"}), QStringList({"2 2", "1 0"}));
        QCOMPARE(drStatesOf(*trace, 2), "0 running, 3 blocked in read, 7 running, 11 absent");
        QVERIFY((trace->recorded->cores[0].instructions[1] == InstructionRange{3, 4}));
        QCOMPARE(trace->threads.size(), 3);
    }

    void aFutexWaitIsEndedByTheWakeOfItsAddressOrByAnExit()
    {
        DrInput first(1);
        addFutex(first.stamp(0, 0), {0xa0, 128, 2}, 0).stamp(3000, 0);
        addFutex(first, {0xc0, 265, 4}, 0).stamp(9000, 0).exit();
        DrInput second(2);
        addFutex(second.stamp(0, 1), {0xa0, 128, 2}, 0).stamp(4000, 1).exit();
        DrInput third(3);
        addFutex(third.stamp(500, 2), {0xa0, 129, 1}, 0).stamp(501, 2);
        addFutex(third.stamp(600, 2), {0xb0, 129, 1}, 1).stamp(601, 2);
        addFutex(third.stamp(2000, 2), {0xa0, 129, 1}, 1).stamp(2001, 2).exit();
        DrInput fourth(4);
        addFutex(fourth.stamp(1000, 3), {0xa0, 129, 1}, 1).stamp(1001, 3).stamp(8000, 3).exit();
        Scratch scratch;
        const auto trace = loadDrInputs(scratch, {first, second, third, fourth});
        QCOMPARE(drStatesOf(*trace, 0),
                 "0 running, 0 blocked in futex, 3000000 runnable by 4, 3000000 running, 3000000 blocked in futex, "
                 "9000000 runnable by 4, 9000000 running, 9000000 absent");
        QVERIFY(drStatesOf(*trace, 1).contains("4000000 runnable by 3"));
        QVERIFY(trace->recorded->wakersInferred && !trace->recorded->recordsWakes && !trace->slices);
        QCOMPARE(rowsOf("locks", queryOf(trace), {"name", "contended", "wait_ns"}), {"futex 0xa0 2 7000000"});
    }

    void aThreadIsCreatedByTheLatestCloneOfItsProcess()
    {
        Scratch scratch;
        const auto trace = loadDrInputs(scratch,
                                        {DrInput(1).stamp(0, 0).stamp(1, 0).syscall(56).stamp(2, 0).exit(),
                                         DrInput(2).stamp(3, 1).stamp(4, 1).syscall(435).stamp(5, 1).exit(),
                                         DrInput(3, 9).stamp(6, 0).exit(), DrInput(4).stamp(7, 0).exit(),
                                         DrInput(5).stamp(8, 0).exit()});
        QVERIFY(drStatesOf(*trace, 1).startsWith("3000 runnable by 1, 3000 running"));
        QVERIFY(drStatesOf(*trace, 3).startsWith("7000 runnable by 2"));
        QVERIFY(!drStatesOf(*trace, 2).contains("by") && !drStatesOf(*trace, 4).contains("by"));
    }

    void keepsTheSchedulingEventsAndTheReplay()
    {
        DrInput input(4);
        input.stamp(0, 2).marker(Marker::Unschedule).instructions(3).newChunk().stamp(5, 1).syscall(9, true);
        input.marker(Marker::Timeout, 70).marker(Marker::DirectSwitch, 8).instructions(1).exit();
        Scratch scratch;
        const auto trace = loadDrInputs(scratch, {input});
        using enum SchedulingEventKind;
        const SchedulingEvents expected{
            .threads = {{.thread = 0,
                         .instructions = 4,
                         .events = {{0, DrInput::epoch, Timestamp},
                                    {0, 0, Unschedule},
                                    {3, DrInput::epoch + 5, Timestamp},
                                    {3, 9, Syscall},
                                    {3, 0, MaybeBlocking},
                                    {3, 70, Timeout},
                                    {3, 8, Direct}},
                         .leadingEvents = 2}},
            .replayCpus = {{1, {{0, DrInput::epoch + 5, 3}}}, {2, {{0, DrInput::epoch, 0}}}}};
        QVERIFY(*trace->schedulingEvents == expected);

        scratch.write("trace/cpu_schedule.bin.zip", zipOf({"not 32 bytes"}));
        const auto damaged = loadTrace({scratch.path("trace")}, {}, {});
        QVERIFY(damaged->schedulingEvents->replayCpus.empty());
        QVERIFY(QString::fromStdString(damaged->schedulingEvents->whyNoReplay).contains("truncated"));
    }

    void functionMarkersBecomeSlices()
    {
        DrInput input(1);
        const auto call = [&](int id) { input.marker(Marker::FunctionId, id).marker(Marker::ReturnAddress); };
        const auto leave = [&](int id) { input.marker(Marker::FunctionId, id).marker(Marker::ReturnValue); };
        input.stamp(0, 0);
        leave(0);
        for (const int id : {0, 1, 5}) {
            call(id);
            input.instructions(1);
        }
        input.stamp(1, 0).instructions(1);
        leave(0);
        call(0);
        input.instructions(1).stamp(3, 0).instructions(9).exit();
        Scratch scratch;
        scratch.write("raw/funclist.log", "0,1,0x10,app!outer\r\n0,1,0x10,app!alias\r\n1,0,0x20,noret,app!ns::die\r\n");
        const auto trace = loadDrInputs(scratch, {input});
        QVERIFY((trace->slices->names == std::vector<std::string>{"outer", "ns::die", "function_5"}));
        QVERIFY((trace->slices->tracks.at(0).slices
                 == std::vector<Slice>{
                     {{0, 2000}, 0, 0}, {{333, 333}, 1, 1, 0}, {{666, 2000}, 2, 1, 0}, {{2000, 3000}, 0, 0}}));
    }

    void followsCallsReturnsAndSignals()
    {
        DrInput input(1);
        input.at(0x10).branch(RecordType::DirectCall, 0x20).branch(RecordType::IndirectCall, 0x30);
        input.branch(RecordType::Return, 0x40).marker(Marker::KernelEvent, 0x40).at(0x50).instructions(1);
        input.marker(Marker::KernelReturn).at(0x40).branch(RecordType::Return, 0x14).newChunk().instructions(1);
        input.record(RecordType::Bundle, 1, 2).exit();
        Scratch scratch;
        const auto trace = loadDrInputs(scratch, {input});
        QCOMPARE(drStackTextOf(*trace), "10: 1, 14: 1, 18: 1, 20 10: 1, 30 20 10: 1, 40 20 10: 1, 50 40 20 10: 1");
        QCOMPARE(drStackTextOf(*trace, 0, {4, 2}), "14: 1, 40 20 10: 1");
    }

    void filteredInstructionsHaveNoStack()
    {
        DrInput input(1, 1, filetype::instructionsFiltered);
        Scratch scratch;
        const auto trace =
            loadDrInputs(scratch, {input.at(0x10).branch(RecordType::DirectCall, 0x20).instructions(1).exit()});
        QCOMPARE(drStackTextOf(*trace), "10: 1, 20: 1");
    }

    void threadsThatShareAFileKeepTheirOwnStacks()
    {
        DrInput input(1);
        input.at(0x10).branch(RecordType::DirectCall, 0x20).thread(2).at(0x70).branch(RecordType::DirectCall, 0x80);
        input.thread(1).at(0x20).instructions(1).newChunk().thread(2).at(0x80).instructions(1).exit();
        Scratch scratch;
        const auto trace = loadDrInputs(scratch, {input});
        const std::map<std::string, std::int64_t> expected{{"10", 1}, {"20 10", 1}, {"70", 1}, {"80 70", 1}};
        QVERIFY(drStacksOf(trace->instructionProfiler->profile({{0, {0, 2}}, {1, {0, 2}}}, {})) == expected);
        QCOMPARE(drStackTextOf(*trace, 1, {1, 1}), "80 70: 1");
    }

    void theProfilesOfAnyPartsSumToThatOfTheWhole()
    {
        Scratch scratch;
        std::mt19937 random(5);
        const auto whole = loadTrace({writeDrmemtrace(scratch, randomDrInputs(5, 3, 400, false), "whole")}, {}, {});
        const auto chunked = loadDrInputs(scratch, randomDrInputs(5, 3, 400));
        std::vector<ThreadInstructions> everything;
        std::array<std::vector<ThreadInstructions>, 5> requests;
        for (ThreadIndex thread = 0; thread < whole->threads.size(); ++thread) {
            everything.push_back({thread, {0, INT64_MAX}});
            for (InstructionRange range; range.first < whole->threads[thread].totals->instructions;) {
                range = {range.first + range.count, std::int64_t(random() % 300)};
                requests[random() % requests.size()].push_back({thread, range});
            }
        }
        std::map<std::string, std::int64_t> sums;
        for (const std::vector<ThreadInstructions> &parts : requests) {
            for (const auto &[stack, value] : drStacksOf(chunked->instructionProfiler->profile(parts, {3})))
                sums[stack] += value;
        }
        const Profile expected = whole->instructionProfiler->profile(everything, {1});
        QVERIFY(sums == drStacksOf(expected));
        QVERIFY(chunked->instructionProfiler->profile(everything, {4}).samples == expected.samples);
    }

    void aMajorityProfileSpoilsNoLaterStacks()
    {
        Scratch scratch;
        const auto trace = loadDrInputs(scratch, randomDrInputs(6, 3, 400));
        const std::vector<ThreadInstructions> parts{{0, {150, 400}}, {1, {0, INT64_MAX}}, {2, {300, 50}}};
        const auto stacks = drStacksOf(loadTrace(trace->paths, {}, {})->instructionProfiler->profile(parts, {}));
        QCOMPARE(drStacksOf(trace->instructionProfiler->majorityProfile(parts, {})).size(), 1);
        QVERIFY(drStacksOf(trace->instructionProfiler->profile(parts, {})) == stacks);
    }

    void aMajorityProfileNamesOnlyTheModuleThatRanMost()
    {
        const auto selfCounts = [](const Profile &profile) {
            std::map<std::string, std::int64_t> counts;
            for (const Sample &sample : profile.samples) {
                const Location &leaf = profile.locations[profile.stacks[sample.stack].front()];
                const Function &function = profile.functions[leaf.frames.front().function];
                counts[function.module == "pipeline" ? function.name : "elsewhere"] += sample.value;
            }
            return counts;
        };
        const auto trace = loadTrace({samplePath()}, {}, {});
        std::vector<ThreadInstructions> parts;
        for (ThreadIndex thread = 0; thread < trace->threads.size(); ++thread) {
            for (std::int64_t first = 0; first < trace->threads[thread].totals->instructions; first += 1000)
                parts.push_back({thread, {first, 3}});
        }
        const Profile majority = trace->instructionProfiler->majorityProfile(parts, {});
        QVERIFY(selfCounts(majority) == selfCounts(trace->instructionProfiler->profile(parts, {})));
        QCOMPARE(std::ranges::count_if(majority.functions,
                                       [](const Function &function) { return function.module != "pipeline"; }),
                 1);
    }

    void noOutputReplacesASideFile()
    {
        Scratch scratch;
        const std::filesystem::path modules = scratch.write("raw/modules.log", "Module Table: version 5, count 0\n");
        const auto trace = loadDrInputs(scratch, {DrInput(1).stamp(0, 0).instructions(1).exit()});
        QVERIFY_THROWS_EXCEPTION(UsageError, refuseToOverwrite(*trace, modules));
        QVERIFY_THROWS_NO_EXCEPTION(refuseToOverwrite(*trace, scratch.write("trace/lanes.svg", "<svg/>")));
    }

    void aRangeReadsOnlyItsOwnChunkOnceTheStackThereIsKnown()
    {
        DrInput input(1);
        input.stamp(0, 0).at(0x10).branch(RecordType::DirectCall, 0x20);
        for (int chunk = 0; chunk < 10; ++chunk)
            input.at(0x20).instructions(1).newChunk();
        Scratch scratch;
        const auto trace = loadDrInputs(scratch, {input.exit()});
        const auto chunksRead = [&](InstructionRange range) {
            int batches = 0;
            const auto count = [&](std::string_view activity, double /*fraction*/) {
                batches += int(activity == "Counting functions");
            };
            std::ignore = trace->instructionProfiler->profile({{0, range}}, {.workers = 1, .onProgress = count});
            return batches;
        };
        QCOMPARE(chunksRead({8, 1}), 8);
        QCOMPARE(chunksRead({5, 1}), 1);
        QCOMPARE(chunksRead({9, 1}), 2);
        QCOMPARE(drStackTextOf(*trace, 0, {5, 1}), "20 10: 1");
    }

    void parsesModuleTables()
    {
        const std::string current =
            "Module Table: version 5, count 3\r\n"
            "Columns: id, containing_id, start, end, entry, offset, preferred_base, (custom fields), path\r\n"
            "  0,   0, 0x0000000000001000, 0x3000, 0x1100, 0000000000007288, 0x0, v#1,4,a,\nb /opt/my, app\r\n"
            "  1,   1, 0x5000, 0x6000, 0x5000, 0000000000000000, 0x0, v#1,900,cut";
        const drmemtrace::ModuleTable table = drmemtrace::parseModuleTable(current, "modules.log", 4096);
        QVERIFY((table.mappings
                 == std::vector<Mapping>{{.start = 0x1000, .end = 0x3000, .offset = 0x7000, .path = "/opt/my, app"}}));
        QVERIFY(table.damage.starts_with("modules.log: offset"));

        const std::string old =
            "Module Table: version 3, count 2\nColumns: id, containing_id, start, end, entry, path\n"
            "0, 0, 0x1000, 0x2000, 0x1100, v#1,0, /bin/a\n1, 0, 0x4000, 0x5000, 0x1100, v#1,0, /bin/a\n";
        QCOMPARE(drmemtrace::parseModuleTable(old, "modules.log", 4096).mappings.at(1).offset, 0x3000);
    }

    void aBinaryIsRefusedIfItsCodeIsNotTheRecordedOne()
    {
        const std::filesystem::path binary = "/proc/self/exe";
        const auto missingWith = [&](std::uint64_t encoding) {
            Scratch scratch;
            scratch.write(
                "trace/modules.log",
                "Module Table: version 4, count 1\nColumns: id, containing_id, start, end, entry, offset, path\n"
                "0, 0, 0x1000, 0x2000, 0x1000, 0, v#1,0, "
                    + binary.string() + "\n");
            DrInput input(1);
            const auto trace =
                loadDrInputs(scratch, {input.record(RecordType::Encoding, 4, encoding).instructions(1).exit()});
            const Profile profile = trace->instructionProfiler->profile({{0, {0, 1}}}, {});
            return QString::fromStdString(fmt::to_string(fmt::join(profile.warnings, " ")));
        };
        constexpr std::uint64_t elfSignature = 0x464c457f;
        QVERIFY(missingWith(elfSignature + 1).contains("differs from the recorded instructions"));
        QVERIFY(!missingWith(elfSignature).contains("differs from the recorded instructions"));
    }
};

const Suite<TestDrmemtrace> drmemtraceSuite;

} // namespace corelane::test

#include "tst_drmemtrace.moc"
