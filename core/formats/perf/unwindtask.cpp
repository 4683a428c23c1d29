#include "core/formats/perf/unwindtask.h"

#include "core/formats/perf/container.h"
#include "core/formats/perf/stackdumps.h"
#include "core/io/isolated.h"
#include "core/symbols/modulefile.h"

#include <set>

namespace corelane::perf {
namespace {

/// Finds the rule for an address in a process, asking libdw once for each place in a binary.
class RuleFinder {
public:
    RuleFinder(UnwindSetting &setting, const Machine &machine, const SendMessage &send)
        : m_setting(setting), m_machine(machine), m_send(send), m_trees(std::move(setting.nodes)),
          m_binaries(setting.binaries.size())
    {
    }

    const UnwindRule *ruleAt(MappingTrees::Tree mappings, std::uint64_t address)
    {
        RecentRule &recent = m_recent[IdMixer()(address) % recentCount];
        if (recent.address != address || recent.mappings != mappings)
            recent = {address, mappings, findRule(mappings, address)};
        return recent.rule;
    }

private:
    static constexpr std::size_t recentCount = std::size_t(1) << 15;

    struct RecentRule {
        std::uint64_t address = 0;
        MappingTrees::Tree mappings = 0;
        const UnwindRule *rule = nullptr;
    };

    struct Binary {
        bool wasOpened = false;
        std::unique_ptr<UnwindTable> table;
        IdMap<const UnwindRule *> rulesByOffset;
    };

    const UnwindRule *findRule(MappingTrees::Tree mappings, std::uint64_t address)
    {
        const std::uint32_t mapping = m_trees.mappingAt(mappings, address);
        if (mapping == Mapping::none)
            return nullptr;
        const CodeRegion &region = m_setting.regions[mapping];
        if (region.binary == CodeRegion::noFile)
            return &m_byFramePointer;
        Binary &binary = m_binaries[region.binary];
        const auto [known, isNew] =
            binary.rulesByOffset.try_emplace(address - region.start + region.offset, &m_unknown);
        if (!isNew)
            return known->second;
        if (std::exchange(m_consulted, region.binary) != region.binary)
            m_send(pack(UnwindMessage::Consulting, region.binary));
        if (!std::exchange(binary.wasOpened, true)) {
            if (auto file = ElfFile::open(m_setting.binaries[region.binary], ElfFile::Access::Mapped))
                binary.table = std::make_unique<UnwindTable>(std::move(file), m_machine);
        }
        if (const auto elfAddress = binary.table
                ? elfAddressOf(address, {region.start, region.end, region.offset}, binary.table->file())
                : std::nullopt)
            known.value() = &*m_rules.insert(binary.table->ruleAt(*elfAddress)).first;
        return known->second;
    }

    const UnwindSetting &m_setting;
    const Machine &m_machine;
    const SendMessage &m_send;
    MappingTrees m_trees;
    std::vector<Binary> m_binaries;
    std::uint32_t m_consulted = CodeRegion::noFile;
    /// Most places share a few hundred rules, which then stay in the processor's cache.
    std::set<UnwindRule> m_rules;
    std::vector<RecentRule> m_recent{recentCount};
    UnwindRule m_byFramePointer{UnwindRule::Kind::FramePointer};
    UnwindRule m_unknown;
};

struct AllUnwound : std::exception {};

void runUnwindTask(std::string_view request, const SendMessage &send)
{
    UnwindSetting setting;
    RecordPlace from;
    std::vector<SampleToUnwind> samples;
    unpackOrThrow(request, setting, from, samples);
    const Machine &machine = setting.architecture == Architecture::X86 ? x86Machine : arm64Machine;
    RuleFinder rules(setting, machine, send);
    auto next = samples.begin();
    const std::function ruleAt([&](std::uint64_t address) { return rules.ruleAt(next->mappings, address); });
    Events events;
    events.setArchitecture(setting.architecture);
    std::vector<std::uint64_t> callers;
    std::string message;
    const auto onRecord = [&](const Record &record) {
        if (record.place.number % 4096 == 0)
            send(pack(UnwindMessage::Alive));
        if (record.place.number != next->recordNumber || events.size() == 0)
            return;
        const Attr &attr = events[events.indexOf(record)];
        const std::optional<StackDump> dump = stackDumpOf(attr, readSample(attr, record));
        if (!dump)
            throw Error("the recording changed while it was being read");
        callers.clear();
        unwind(*dump, machine, ruleAt, callers);
        message.assign(1, char(UnwindMessage::Callers));
        message.append(reinterpret_cast<const char *>(callers.data()), std::span(callers).size_bytes());
        send(message);
        if (++next == samples.end())
            throw AllUnwound();
    };
    try {
        Attachments attachments;
        std::ignore = readContainer(setting.recording, {events, [](Feature, Cursor) {}, onRecord, attachments, true},
                                    {.workers = 1}, from);
    } catch (const AllUnwound &) {
        return;
    }
    throw Error("the recording changed while it was being read");
}

const Registered<IsolatedTask> unwindTask({unwindTaskName, runUnwindTask});

} // namespace
} // namespace corelane::perf
