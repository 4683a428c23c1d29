#include "core/formats/drmemtrace/stackprofile.h"

#include "core/base/text.h"
#include "core/formats/drmemtrace/modules.h"
#include "core/io/decompress.h"
#include "core/symbols/addressspace.h"
#include "core/symbols/modulefile.h"
#include "core/symbols/profilebuilder.h"
#include "core/symbols/symbolize.h"

#include <fmt/format.h>

namespace corelane::drmemtrace {
namespace {

/// A `Profile` spells out every stack, which for deep recursion takes the square of the depth.
constexpr std::uint64_t frameLimit = std::uint64_t(1) << 26;

struct CountedStack {
    std::vector<std::uint32_t> locations;
    std::int64_t instructions = 0;
};

/// The most frames that a stack can keep if all are to stay within `frameLimit`. Nothing if that is all of them.
std::optional<std::size_t> affordableDepth(const CountersByWorkload &counters)
{
    std::vector<std::uint64_t> stacksOfDepth(limits::depth + 1);
    std::uint64_t stacksLeft = 0;
    for (const auto &ofWorkload : counters) {
        for (const StackCounter *counter : ofWorkload) {
            const std::vector<StackCounter::Node> &nodes = counter->nodes();
            std::vector<std::uint32_t> depths(nodes.size());
            for (std::size_t node = 1; node < nodes.size(); ++node) {
                depths[node] = depths[nodes[node].parent] + 1;
                stacksOfDepth[depths[node]] += std::uint64_t(nodes[node].instructions > 0);
                stacksLeft += std::uint64_t(nodes[node].instructions > 0);
            }
        }
    }
    std::uint64_t frames = 0;
    for (std::size_t depth = 1; stacksLeft > 0; stacksLeft -= stacksOfDepth[depth++]) {
        frames += stacksLeft;
        // Workers repeat some of each other's stacks; a power of two rarely lets that change the result.
        if (frames > frameLimit && depth > 1)
            return std::bit_floor(depth - 1);
    }
    return {};
}

class StackProfileMaker {
public:
    explicit StackProfileMaker(std::optional<std::size_t> depth) : m_depth(depth.value_or(limits::depth))
    {
        if (depth)
            warn(fmt::format("The call stacks are too many and deep to keep whole, so each has only its innermost {}. "
                             "Self counts are exact. Select a shorter range for exact totals.",
                             formatCount(std::int64_t(*depth), "frame")));
    }

    void add(const std::vector<const StackCounter *> &counters, const WorkloadCode &code, KeptModules kept,
             const Job &job)
    {
        const Workload &workload = code.workload;
        const std::filesystem::path folder = std::filesystem::absolute(workload.files.front()).parent_path();
        m_search.folders.insert(m_search.folders.end(), {folder, folder.parent_path()});
        const AddressSpace space = addressSpaceOf(code);
        addLocations(counters, space,
                     kept == KeptModules::Majority ? std::optional(majorityModule(counters, space)) : std::nullopt);
        for (const StackCounter *counter : counters)
            addStacks(*counter, job);
        if (std::ranges::any_of(counters, &StackCounter::reachedDepthLimit))
            warn(fmt::format("Calls past the limit of {} are left out of the stacks.",
                             formatCount(limits::depth, "frame")));
    }

    Profile finish(const SymbolOptions &symbols, const Job &job)
    {
        std::ranges::sort(m_stacks, {}, &CountedStack::locations);
        for (CountedStack &stack : m_stacks) {
            job.checkStop();
            m_builder.add({.value = stack.instructions, .stack = m_builder.stack(std::exchange(stack.locations, {}))});
        }
        Profile profile = m_builder.finish();
        m_search.binaries = symbols.binaries;
        m_search.sysroot = symbols.sysroot;
        m_search.isRecordedCode = [this](const Location &location, std::string_view code) {
            const auto recorded = m_code.find({location.mapping, location.address});
            return recorded == m_code.end() || code.starts_with(recorded->second);
        };
        symbolize(profile, m_search, job);
        return profile;
    }

private:
    void warn(std::string warning) { m_builder.profile().warnings.push_back(std::move(warning)); }

    AddressSpace addressSpaceOf(const WorkloadCode &code)
    {
        AddressSpace space;
        try {
            const std::optional<std::filesystem::path> file = code.workload.findSideFile("modules.log");
            if (!file)
                throw FileError(code.workload.path, {}, "there is no modules.log, so functions are shown as addresses",
                                "Copy it from the recording's raw folder to beside the trace files.");
            const ModuleTable table =
                parseModuleTable(readWhole(*openDecompressed(*file), *file).bytes, *file, code.pageSize);
            for (const Mapping &mapping : table.mappings)
                space.map(mapping.start, mapping.end, m_builder.mapping(mapping));
            if (!table.damage.empty())
                warn(table.damage);
        } catch (const FileError &error) {
            warn(error.what());
        }
        return space;
    }

    /// By mapping, whether its module has over half of the instructions.
    std::vector<bool> majorityModule(const std::vector<const StackCounter *> &counters, const AddressSpace &space)
    {
        const std::vector<Mapping> &mappings = m_builder.profile().mappings;
        std::vector<std::int64_t> byMapping(mappings.size());
        std::int64_t all = 0;
        for (const StackCounter *counter : counters) {
            for (const StackCounter::Node &node : counter->nodes()) {
                all += node.instructions;
                if (const std::uint32_t mapping = space.mappingAt(node.pc); mapping != Mapping::none)
                    byMapping[mapping] += node.instructions;
            }
        }
        std::map<std::string, std::int64_t> byModule;
        for (std::size_t mapping = 0; mapping < mappings.size(); ++mapping)
            byModule[moduleNameOf(mappings[mapping])] += byMapping[mapping];
        std::vector<bool> hasMost(mappings.size());
        for (std::size_t mapping = 0; mapping < mappings.size(); ++mapping)
            hasMost[mapping] = byModule[moduleNameOf(mappings[mapping])] > all / 2;
        return hasMost;
    }

    void addLocations(const std::vector<const StackCounter *> &counters, const AddressSpace &space,
                      const std::optional<std::vector<bool>> &isKept)
    {
        m_locations.clear();
        std::vector<std::uint64_t> pcs;
        for (const StackCounter *counter : counters) {
            for (const StackCounter::Node &node : std::span(counter->nodes()).subspan(1)) {
                if (m_locations.emplace(node.pc, 0).second)
                    pcs.push_back(node.pc);
            }
        }
        std::ranges::sort(pcs);
        for (const std::uint64_t pc : pcs) {
            const std::uint32_t mapping = space.mappingAt(pc);
            if (isKept && (mapping == Mapping::none || !(*isKept)[mapping])) {
                m_locations[pc] = m_builder.location({});
                continue;
            }
            m_locations[pc] = m_builder.location({.address = pc, .mapping = mapping});
            for (const StackCounter *counter : counters) {
                const auto encoding = counter->encodings().find(pc);
                if (encoding == counter->encodings().end())
                    continue;
                if (std::string &code = m_code.try_emplace({mapping, pc}, encoding->second).first->second;
                    code != encoding->second)
                    code.clear();
            }
        }
    }

    void addStacks(const StackCounter &counter, const Job &job)
    {
        const std::vector<StackCounter::Node> &nodes = counter.nodes();
        std::vector<std::uint32_t> locations(nodes.size());
        std::vector<std::uint32_t> stack;
        for (std::size_t leaf = 1; leaf < nodes.size(); ++leaf) {
            job.checkStop();
            locations[leaf] = m_locations.at(nodes[leaf].pc);
            if (nodes[leaf].instructions == 0)
                continue;
            stack.clear();
            for (std::size_t node = leaf; node != 0 && stack.size() < m_depth; node = nodes[node].parent)
                stack.push_back(locations[node]);
            m_stacks.push_back({stack, nodes[leaf].instructions});
        }
    }

    std::size_t m_depth;
    ProfileBuilder m_builder{{.unit = "instructions"}};
    SymbolSearch m_search;
    /// By pc, for the workload being added.
    IdMap<std::uint32_t> m_locations;
    /// By mapping and pc. Empty where the code changed.
    std::map<std::pair<std::uint32_t, std::uint64_t>, std::string> m_code;
    std::vector<CountedStack> m_stacks;
};

} // namespace

Profile profileOfCounters(const CountersByWorkload &counters, const std::vector<WorkloadCode> &code,
                          const SymbolOptions &symbols, KeptModules kept, const Job &job)
{
    StackProfileMaker maker(affordableDepth(counters));
    // A module's share of one workload says nothing of its share of several.
    if (std::ranges::count_if(counters, [](const auto &ofWorkload) { return !ofWorkload.empty(); }) > 1)
        kept = KeptModules::All;
    for (std::size_t workload = 0; workload < counters.size(); ++workload) {
        if (!counters[workload].empty())
            maker.add(counters[workload], code[workload], kept, job);
    }
    return maker.finish(symbols, job);
}

} // namespace corelane::drmemtrace
