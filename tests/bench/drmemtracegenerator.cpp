#include "tests/bench/drmemtracegenerator.h"

#include "core/base/error.h"
#include "core/base/job.h"
#include "tests/support/drmemtracebuilder.h"

#include <fmt/format.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <fstream>
#include <random>

// Deflating tens of gigabytes would take minutes. So a few stretches of a made-up program's records are deflated once,
// and each thread's zip strings those together, with its own markers in stored blocks between them.
namespace corelane::bench {
namespace {

constexpr std::int64_t stretchInstructions = 20'000;
constexpr std::int64_t stretchesInChunk = 10'000'000 / stretchInstructions;
constexpr std::uint64_t futexCall = 202;

/// Functions that loop over their body, and now and then call a later one.
class MadeUpProgram {
public:
    MadeUpProgram()
    {
        std::uint64_t pc = 0x7f87'ff1f'a000;
        for (std::vector<Step> &body : m_functions) {
            for (std::size_t count = 6 + m_random() % 50; count > 0; --count) {
                body.push_back(
                    {pc, std::uint16_t(1 + m_random() % 7), Access(std::min<std::size_t>(m_random() % 14, None))});
                pc += body.back().size;
            }
            pc += 16;
        }
    }

    std::vector<Record> nextStretch()
    {
        m_records.clear();
        for (m_instructions = 0; m_instructions < stretchInstructions;)
            run(m_random() % (m_functions.size() / 2));
        return m_records;
    }

private:
    enum Access { StackLoad, StridedLoad, ScatteredLoad, StridedStore, None };

    struct Step {
        std::uint64_t pc = 0;
        std::uint16_t size = 0;
        Access access = None;
    };

    void execute(RecordType type, const Step &step)
    {
        m_records.push_back({type, step.size, step.pc});
        ++m_instructions;
    }

    void run(std::size_t function)
    {
        const std::vector<Step> &body = m_functions[function];
        const std::uint64_t array = 0x7f87'0000'0000 + (m_random() % 4096) * 4096;
        const Step call{body.back().pc + body.back().size, 5};
        for (std::size_t turn = 0, turns = 1 + m_random() % 40; turn < turns; ++turn) {
            for (const Step &step : std::span(body).first(body.size() - 1)) {
                execute(RecordType::Instruction, step);
                const std::array addresses{0x7ffd'1000'0000 - function * 64, array + turn * 8,
                                           array + m_random() % 512 * 8, array + 4096 + turn * 8};
                if (step.access != None)
                    m_records.push_back({step.access == StridedStore ? RecordType::Store : RecordType::Load, 8,
                                         addresses.at(step.access)});
            }
            execute(turn + 1 < turns ? RecordType::TakenJump : RecordType::UntakenJump, body.back());
        }
        if (function * 2 + 2 < m_functions.size()) {
            execute(RecordType::DirectCall, call);
            run(function * 2 + 1 + m_random() % 2);
            m_records.insert(m_records.end() - 1,
                             {RecordType::Marker, std::uint16_t(Marker::BranchTarget), call.pc + call.size});
        }
        execute(RecordType::Return, {call.pc + call.size, 1});
    }

    std::mt19937_64 m_random{1};
    std::array<std::vector<Step>, 255> m_functions;
    std::vector<Record> m_records;
    std::int64_t m_instructions = 0;
};

struct Stretch {
    std::string bytes;
    /// Whole deflate blocks, none of them final, that refer to nothing before them.
    std::string deflated;
    std::int64_t instructions = 0;
};

Stretch deflateStretch(const std::vector<Record> &records)
{
    Stretch stretch{test::bytesOf(records)};
    for (const Record &record : records)
        stretch.instructions += instructionsIn(record);
    stretch.deflated.resize(stretch.bytes.size());
    std::vector<std::uint8_t> workspace(ISAL_DEF_LVL3_EXTRA_LARGE);
    const auto stream = std::make_unique<isal_zstream>();
    isal_deflate_init(stream.get());
    stream->level = 3;
    stream->level_buf = workspace.data();
    stream->level_buf_size = std::uint32_t(workspace.size());
    stream->flush = FULL_FLUSH;
    stream->next_in = reinterpret_cast<std::uint8_t *>(stretch.bytes.data());
    stream->avail_in = std::uint32_t(stretch.bytes.size());
    stream->next_out = reinterpret_cast<std::uint8_t *>(stretch.deflated.data());
    stream->avail_out = std::uint32_t(stretch.deflated.size());
    if (isal_deflate(stream.get()) != COMP_OK || stream->avail_in > 0)
        throw Error("ISA-L could not deflate the records");
    stretch.deflated.resize(stream->total_out);
    return stretch;
}

template<class... Numbers>
std::string littleEndian(Numbers... numbers)
{
    return (std::string(reinterpret_cast<const char *>(&numbers), sizeof numbers) + ...);
}

class SplicedZip {
public:
    explicit SplicedZip(const std::filesystem::path &file) : m_file(file, std::ios::binary)
    {
        m_file.exceptions(std::ios::failbit | std::ios::badbit);
    }

    void add(const Stretch &stretch)
    {
        m_crc =
            crc32_gzip_refl(m_crc, reinterpret_cast<const std::uint8_t *>(stretch.bytes.data()), stretch.bytes.size());
        m_bytes += std::uint32_t(stretch.bytes.size());
        m_deflated += stretch.deflated;
    }

    void addStored(std::span<const Record> records, bool isFinal)
    {
        const std::string bytes = test::bytesOf(records);
        add({bytes, littleEndian(isFinal, std::uint16_t(bytes.size()), std::uint16_t(~bytes.size())) + bytes});
    }

    void endMember()
    {
        constexpr std::uint16_t version = 20;
        constexpr std::uint16_t deflate = 8;
        constexpr std::uint16_t zero = 0;
        const std::string name = fmt::format("chunk.{:04}", m_members++);
        const std::string fields =
            littleEndian(version, zero, deflate, zero, zero, std::exchange(m_crc, 0), std::uint32_t(m_deflated.size()),
                         std::exchange(m_bytes, 0), std::uint16_t(name.size()), zero);
        m_directory += "PK\1\2" + littleEndian(version) + fields
            + littleEndian(zero, zero, zero, zero, zero, std::uint32_t(m_file.tellp())) + name;
        m_file << "PK\3\4" << fields << name << std::exchange(m_deflated, {});
    }

    void close()
    {
        const auto offset = std::uint32_t(m_file.tellp());
        m_file << m_directory << "PK\5\6"
               << littleEndian(0, m_members, m_members, std::uint32_t(m_directory.size()), offset, std::uint16_t(0));
        m_file.close();
    }

private:
    std::ofstream m_file;
    std::string m_deflated;
    std::string m_directory;
    std::uint32_t m_crc = 0;
    std::uint32_t m_bytes = 0;
    std::uint16_t m_members = 0;
};

/// A tid, timestamp, CPU and instruction count.
using CpuScheduleRow = std::array<std::uint64_t, 4>;

std::vector<CpuScheduleRow> generateThread(const std::filesystem::path &folder, TraceSize size, int thread,
                                           const std::vector<Stretch> &stretches)
{
    constexpr std::uint64_t turnMicroseconds = 400;
    const std::int64_t tid = 10'000 + thread;
    const std::int64_t share = size.instructions * (1 + thread % 4 * 2) / 4 / size.threads;
    std::minstd_rand random(unsigned(thread) + 1);
    SplicedZip zip(folder / fmt::format("drmemtrace.made-up.{}.trace.zip", tid));
    test::DrInput markers(tid, 10'000);
    std::size_t written = 0;
    const auto writeMarkers = [&](std::size_t end, bool isFinal) {
        zip.addStored(std::span(markers.records()).first(end).subspan(written), isFinal);
        written = end;
    };
    std::vector<CpuScheduleRow> rows;
    std::int64_t instructions = 0;
    for (std::int64_t index = 0; share - instructions > stretchInstructions / 2 || index == 0; ++index) {
        const std::int64_t cpu = (thread + index / 8) % size.cpus;
        const std::uint64_t start = (index * (size.threads / size.cpus + 1) + thread / size.cpus) * turnMicroseconds;
        const auto stamp = [&](std::uint64_t time) -> test::DrInput & {
            rows.push_back(
                {std::uint64_t(tid), test::DrInput::epoch + time, std::uint64_t(cpu), std::uint64_t(instructions)});
            return markers.stamp(time, cpu);
        };
        stamp(start);
        writeMarkers(markers.records().size(), false);
        const Stretch &stretch = stretches[random() % stretches.size()];
        zip.add(stretch);
        instructions += stretch.instructions;
        stamp(start + 300 + random() % 50);
        stamp(start + 360).syscall(1);
        stamp(start + 365);
        stamp(start + 380).syscall(futexCall, true);
        if ((index + 1) % stretchesInChunk == 0) {
            const std::size_t footer = markers.records().size();
            markers.newChunk();
            writeMarkers(footer + 1, true);
            zip.endMember();
        }
    }
    writeMarkers(markers.exit().records().size(), true);
    zip.endMember();
    zip.close();
    return rows;
}

} // namespace

void generateDrmemtrace(const std::filesystem::path &folder, TraceSize size)
{
    std::filesystem::create_directories(folder);
    MadeUpProgram program;
    std::vector<Stretch> stretches(32);
    for (Stretch &stretch : stretches)
        stretch = deflateStretch(program.nextStretch());

    std::vector<std::vector<CpuScheduleRow>> byThread(size.threads);
    parallelFor({}, byThread.size(), [&](const Task &task) {
        byThread[task.index] = generateThread(folder, size, int(task.index), stretches);
    });
    std::vector<CpuScheduleRow> rows;
    for (const std::vector<CpuScheduleRow> &ofThread : byThread)
        rows.insert(rows.end(), ofThread.begin(), ofThread.end());
    std::ranges::stable_sort(rows, {}, [](const CpuScheduleRow &row) { return row[1]; });
    std::vector<std::string> members(size.cpus);
    for (const auto &[tid, timestamp, cpu, start] : rows)
        members[cpu] += littleEndian(tid, timestamp, cpu, start);
    std::ofstream(folder / "cpu_schedule.bin.zip", std::ios::binary) << test::zipOf(members, 1);
}

} // namespace corelane::bench
