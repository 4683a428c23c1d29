#include "core/formats/perf/stackdumps.h"

#include "core/formats/perf/unwindtask.h"
#include "core/io/isolated.h"
#include "core/symbols/binarychoice.h"

#include <linux/perf_event.h>

#include <map>
#include <mutex>
#include <set>

namespace corelane::perf {
namespace {

/// Shares the samples among children, and tells them which file to unwind each mapping by.
class Unwinding {
public:
    Unwinding(const std::filesystem::path &recording, std::span<const DumpedSample> samples,
              const AddressHistory &history, const SymbolSearch &search, const TakeCallers &take)
        : m_samples(samples), m_search(search), m_take(take), m_mapped{.mappings = history.mappings()},
          m_setting{std::filesystem::absolute(recording), samples.front().architecture, history.trees().nodes()}
    {
        std::map<std::string_view, std::size_t> samplesByExecutable;
        for (const DumpedSample &sample : samples) {
            const AddressHistory::Snapshot snapshot = history.at(sample.pid, sample.moment);
            m_requests.push_back({sample.place.number, snapshot.mapped});
            if (snapshot.executable != Mapping::none)
                ++samplesByExecutable[history.mappings()[snapshot.executable].path];
        }
        const auto main = std::ranges::max_element(samplesByExecutable, {}, [](auto entry) { return entry.second; });
        for (Mapping &mapping : m_mapped.mappings) {
            mapping.isMainExecutable = main != samplesByExecutable.end() && mapping.path == main->first;
            m_setting.regions.push_back({mapping.start, mapping.end, mapping.offset});
        }
        chooseBinaries();
    }

    UnwindReport run(const Job &job)
    {
        // Only unwinding shows which of the missing binaries are worth fetching, and each may lead to others.
        constexpr int mostRounds = 8;
        for (int round = 1;; ++round) {
            unwindAll(job);
            if (round == mostRounds || !fetchMissingBinaries(job))
                break;
        }
        for (const std::uint32_t binary : m_consulted)
            m_report.isRepeatable &= !m_modules[binary].buildId.empty() && !m_setting.binaries[binary].empty();
        return std::move(m_report);
    }

private:
    /// Symbolizing chooses the same files, and warns of those that are missing.
    void chooseBinaries()
    {
        std::vector<std::string> ignored;
        m_modules = modulesOf(m_mapped, m_search, ignored);
        for (const Module &module : m_modules) {
            const bool isUsers = module.pid != Mapping::kernelPid;
            const std::unique_ptr<ElfFile> file = isUsers ? chooseBinary(module, m_mapped, m_search).binary : nullptr;
            // JITs and the vDSO keep frame pointers, whereas a missing file's code may hold anything in that register.
            for (const std::uint32_t mapping : module.mappings) {
                if (file || module.isFile())
                    m_setting.regions[mapping].binary = std::uint32_t(m_setting.binaries.size());
            }
            m_setting.binaries.push_back(file ? std::filesystem::absolute(file->path()).native() : "");
        }
    }

    bool fetchMissingBinaries(const Job &job)
    {
        bool hasFetched = false;
        for (const std::uint32_t binary : m_consulted) {
            if (!m_setting.binaries[binary].empty() || !m_givenUp.insert(binary).second)
                continue;
            if (const std::unique_ptr<ElfFile> file = fetchedBinaryOf(m_modules[binary], m_search, job)) {
                m_setting.binaries[binary] = std::filesystem::absolute(file->path());
                hasFetched = true;
            }
        }
        return hasFetched;
    }

    void unwindAll(const Job &job)
    {
        // In a compressed recording, each child has to inflate all that comes before its share.
        constexpr std::size_t leastShare = 500;
        const std::size_t mostChildren =
            m_samples.back().place.offset != 0 ? job.workerCount() : std::min(job.workerCount(), 4U);
        const std::size_t children = std::clamp<std::size_t>(m_samples.size() / leastShare, 1, mostChildren);
        m_done = 0;
        parallelFor(job, children, [&](const Task &task) {
            std::size_t next = m_samples.size() * task.index / children;
            const std::size_t end = m_samples.size() * (task.index + 1) / children;
            constexpr int mostAttempts = 4;
            for (int attempt = 0; attempt < mostAttempts && next < end; ++attempt)
                unwindInChild(next, end, task.job);
        });
    }

    /// Moves `next` past the samples that were unwound. If the child fails, the binary that it was reading is dropped.
    void unwindInChild(std::size_t &next, std::size_t end, const Job &job)
    {
        std::unique_lock lock(m_mutex);
        const std::string request =
            pack(m_setting, m_samples[next].place,
                 std::vector(m_requests.begin() + std::ptrdiff_t(next), m_requests.begin() + std::ptrdiff_t(end)));
        lock.unlock();
        std::uint32_t binary = CodeRegion::noFile;
        std::vector<std::uint64_t> callers;
        const auto consume = [&](std::string_view message) {
            Cursor fields(message, std::endian::native);
            const auto kind = UnwindMessage(fields.read<char>());
            const std::scoped_lock exclusive(m_mutex);
            if (kind == UnwindMessage::Consulting) {
                binary = fields.read<std::uint32_t>();
                if (binary < m_modules.size())
                    m_consulted.insert(binary);
            } else if (kind == UnwindMessage::Callers && next < end) {
                callers.resize(fields.left() / sizeof(std::uint64_t));
                fields.rest().copy(reinterpret_cast<char *>(callers.data()), std::span(callers).size_bytes());
                m_take(next++, callers);
                if (++m_done % 1024 == 0)
                    job.report("Unwinding stacks", m_done, m_samples.size());
            }
        };
        constexpr std::uint64_t largeTableBytes = std::uint64_t(64) << 20;
        const std::optional<ChildFailure> failure = runInChild(unwindTaskName, request, consume, largeTableBytes, job);
        if (!failure)
            return;
        lock.lock();
        m_report.isRepeatable = false;
        const bool isBinarysFault = binary < m_modules.size() && !failure->cause.starts_with("the recording");
        if (isBinarysFault && m_setting.binaries[binary].empty())
            return;
        const std::string warning = fileMessage(
            isBinarysFault ? std::exchange(m_setting.binaries[binary], {}) : m_setting.recording, {},
            "stacks cannot be unwound through it: " + failure->cause, "If it is damaged, copy or build it again.");
        m_givenUp.insert(binary);
        if (std::ranges::count(m_report.warnings, warning) == 0)
            m_report.warnings.push_back(warning);
    }

    std::span<const DumpedSample> m_samples;
    const SymbolSearch &m_search;
    const TakeCallers &m_take;
    /// Holds only the mappings.
    Profile m_mapped;
    std::vector<Module> m_modules;
    std::vector<SampleToUnwind> m_requests;

    /// Guards the rest while children run.
    std::mutex m_mutex;
    UnwindSetting m_setting;
    std::set<std::uint32_t> m_consulted;
    std::set<std::uint32_t> m_givenUp;
    std::size_t m_done = 0;
    UnwindReport m_report;
};

} // namespace

std::optional<StackDump> stackDumpOf(const Attr &attr, const SampleFields &sample)
{
    // By perf's numbers: the DWARF numbers of x86-64's registers, with 16 for the instruction pointer and 32 for
    // others.
    constexpr std::array<std::uint8_t, 24> x86Numbers{0,  3,  2,  1,  4, 5, 6,  7,  16, 32, 32, 32,
                                                      32, 32, 32, 32, 8, 9, 10, 11, 12, 13, 14, 15};
    const bool isX86 = attr.architecture == Architecture::X86;
    const std::uint64_t essential = isX86 ? 0x180 : std::uint64_t(3) << 31;
    if (attr.architecture == Architecture::Other || sample.registerAbi != PERF_SAMPLE_REGS_ABI_64
        || (attr.userRegisters & essential) != essential || !attr.hasStackDumps())
        return std::nullopt;
    StackDump dump{.stack = sample.stack};
    Cursor values = sample.registers;
    for (std::uint64_t left = attr.userRegisters; left != 0; left &= left - 1) {
        const auto number = std::size_t(std::countr_zero(left));
        const auto value = values.read<std::uint64_t>();
        if (number < (isX86 ? x86Numbers.size() : dump.registers.size()))
            dump.registers[isX86 ? x86Numbers[number] : number] = value;
    }
    dump.instruction = dump.registers[isX86 ? x86Machine.returnAddress : 32];
    return dump;
}

UnwindReport unwindSamples(const std::filesystem::path &recording, std::span<const DumpedSample> samples,
                           const AddressHistory &history, const SymbolSearch &search, const TakeCallers &take,
                           const Job &job)
{
    return samples.empty() ? UnwindReport() : Unwinding(recording, samples, history, search, take).run(job);
}

} // namespace corelane::perf
