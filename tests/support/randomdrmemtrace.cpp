#include "tests/support/randomdrmemtrace.h"

#include "core/trace/schedule.h"
#include "core/trace/schedulingevents.h"
#include "core/trace/slices.h"

#include <random>

namespace corelane::test {
namespace {

void addRandomStep(DrInput &input, std::mt19937 &random, std::vector<std::uint64_t> &returns, bool isOldTracer)
{
    // Far enough apart to collide in any table that is indexed by a pc's low bits.
    const std::uint64_t pc = (random() % 3 << 20) + random() % 50 * 4;
    switch (random() % 14) {
    case 0:
        input.load(random(), std::uint16_t(random() % 9)).store(random());
        break;
    case 1:
        input.at(pc).branch(RecordType::DirectCall, pc + 0x400);
        returns.push_back(pc + 4);
        break;
    case 2:
        input.branch(RecordType::Return, returns.empty() ? pc : returns.back());
        returns.resize(returns.empty() ? 0 : returns.size() - 1);
        break;
    case 3:
        input.syscall(random() % 2 * 202, random() % 2 == 0);
        break;
    case 4:
        input.marker(Marker::FunctionId, random() % 3);
        input.marker(random() % 2 == 0 ? Marker::ReturnAddress : Marker::ReturnValue);
        break;
    case 5:
        input.marker(random() % 2 == 0 ? Marker::SyscallTraceStart : Marker::SyscallTraceEnd);
        break;
    case 6:
        input.marker(random() % 2 == 0 ? Marker::KernelEvent : Marker::KernelReturn, pc);
        break;
    case 7:
        input.record(RecordType::Encoding, 4, pc).record(RecordType::NonFetched, std::uint16_t(random() % 2 * 2), pc);
        input.record(RecordType::Prefetch, 1, pc).record(RecordType::Instruction, 0, pc);
        break;
    case 8:
        if (isOldTracer)
            input.record(random() % 2 == 0 ? RecordType::Bundle : RecordType::MaybeFetched, 2, 0x0203);
        break;
    default:
        input.instructions(std::int64_t(random() % 12));
    }
}

template<class Part>
bool areEqual(const std::shared_ptr<const Part> &first, const std::shared_ptr<const Part> &second)
{
    return first && second ? *first == *second : first == second;
}

} // namespace

std::vector<DrInput> randomDrInputs(unsigned seed, int threads, int steps, bool withChunks)
{
    std::mt19937 random(seed);
    std::vector<DrInput> inputs;
    for (int thread = 0; thread < threads; ++thread) {
        DrInput &input = inputs.emplace_back(100 + thread, 1 + thread % 2);
        std::vector<std::uint64_t> returns;
        std::uint64_t time = random() % 1000;
        input.stamp(time, 0);
        for (int step = 0; step < steps; ++step) {
            addRandomStep(input, random, returns, thread % 3 == 2);
            if (random() % 6 == 0) {
                time += random() % 4 * (random() % 400);
                input.stamp(time, std::int64_t(random() % 3));
            }
            if (random() % 40 == 0 && withChunks)
                input.newChunk();
        }
        input.exit();
    }
    return inputs;
}

QString differenceBetween(const Trace &first, const Trace &second)
{
    const auto threadEvents = [](const Trace &trace) {
        return trace.schedulingEvents ? trace.schedulingEvents->threads : std::vector<ThreadEvents>();
    };
    const std::initializer_list<std::pair<const char *, bool>> parts{
        {"format", first.format == second.format},
        {"counts", first.counts == second.counts},
        {"warnings", first.warnings == second.warnings},
        {"span", first.span == second.span},
        {"cores", first.coreCount == second.coreCount},
        {"threads", first.threads == second.threads},
        {"processes", first.processes == second.processes},
        {"syscalls", first.syscalls == second.syscalls},
        {"schedule", areEqual(first.recorded, second.recorded)},
        {"slices", areEqual(first.slices, second.slices)},
        {"scheduling events", threadEvents(first) == threadEvents(second)},
    };
    const auto *differing = std::ranges::find(parts, false, &std::pair<const char *, bool>::second);
    return differing == parts.end() ? QString() : differing->first;
}

} // namespace corelane::test
