#include "core/analysis/profile/queryprofile.h"
#include "core/analysis/profile/samplefilter.h"
#include "core/analysis/schedule/processes.h"
#include "core/base/error.h"
#include "core/base/stringpool.h"
#include "core/query/tablekind.h"
#include "core/symbols/symbolname.h"
#include "core/trace/heapprofile.h"
#include "core/trace/stacktotals.h"

#include "core/base/text.h"
#include <fmt/format.h>
#include <set>
#include <unordered_map>
#include <utility>

namespace corelane {
namespace {

struct FunctionRow {
    /// The first frame that was counted in it.
    Frame frame;
    std::int64_t self = 0;
    std::int64_t total = 0;
    std::int64_t selfSamples = 0;
    std::int64_t totalSamples = 0;
    /// The last stack in `total`, so that recursion counts once.
    std::uint32_t lastStack = UINT32_MAX;
    /// Only where rows are a heap profile's records.
    const HeapRecord *record = nullptr;
    /// Only where rows are threads or processes: an index in their list.
    std::uint32_t owner = 0;

    void count(const StackTotal &stack, bool isLeaf)
    {
        if (isLeaf) {
            self += stack.value;
            selfSamples += stack.count;
        }
        if (std::exchange(lastStack, stack.stack) != stack.stack) {
            total += stack.value;
            totalSamples += stack.count;
        }
    }
};

/// The rows that each location's frames count in, side by side, so that summing stacks touches little memory.
struct FrameRows {
    std::vector<FunctionRow> rows;
    std::vector<std::uint32_t> rowOfFrame;
    /// For each location and the end, an index in `rowOfFrame`.
    std::vector<std::size_t> firstFrame;
};

/// Whatever tells rows apart, in words that hold in any of a trace's profiles.
std::string rowKeyOf(const Profile &profile, const Frame &frame, std::string_view groupBy)
{
    const Function &function = profile.functions[frame.function];
    if (groupBy == "module")
        return function.module;
    std::string key = function.module + '\0' + function.name + '\0';
    if (groupBy == "symbol")
        key += profile.symbols[frame.symbol];
    else if (groupBy == "line")
        key += profile.files[frame.file] + '\0' + std::to_string(frame.line);
    return key;
}

std::span<const Frame> countedFrames(const Location &location, const AnalysisOptions &options)
{
    return std::span(location.frames)
        .subspan(options.ignoresInlining && !location.frames.empty() ? location.frames.size() - 1 : 0);
}

FrameRows groupFrames(const Profile &profile, const AnalysisOptions &options)
{
    const std::string &groupBy = options.groupBy;
    const bool byModule = groupBy == "module";
    const bool byLine = groupBy == "line";
    const bool bySymbol = groupBy == "symbol";
    FrameRows grouped;
    // Within one profile, the bytes of its indexes are a quicker key.
    StringPool keys;
    for (const Location &location : profile.locations) {
        grouped.firstFrame.push_back(grouped.rowOfFrame.size());
        for (const Frame &frame : countedFrames(location, options)) {
            const Frame key{frame.function, byLine ? frame.file : 0, byLine ? frame.line : 0,
                            bySymbol ? frame.symbol : 0};
            const std::string_view bytes(reinterpret_cast<const char *>(&key), sizeof key);
            const std::uint32_t row = keys.intern(byModule ? profile.functions[frame.function].module : bytes);
            if (row == grouped.rows.size())
                grouped.rows.push_back({frame});
            grouped.rowOfFrame.push_back(row);
        }
    }
    grouped.firstFrame.push_back(grouped.rowOfFrame.size());
    return grouped;
}

std::vector<FunctionRow> rowsOfFrames(const Profile &profile, const AnalysisOptions &options, const Job &job)
{
    FrameRows grouped = groupFrames(profile, options);
    for (const StackTotal &stack : stackTotals(profile)) {
        job.checkStop();
        bool isLeaf = true;
        for (const std::uint32_t location : profile.stacks[stack.stack]) {
            for (std::size_t frame = grouped.firstFrame[location]; frame < grouped.firstFrame[location + 1]; ++frame)
                grouped.rows[grouped.rowOfFrame[frame]].count(stack, std::exchange(isLeaf, false));
        }
    }
    std::erase_if(grouped.rows, [](const FunctionRow &row) { return row.lastStack == UINT32_MAX; });
    return std::move(grouped.rows);
}

/// Instances of a template share their shown name, but each has its own GUID and so its own record.
std::vector<FunctionRow> rowsOfRecords(const Profile &profile, const HeapProfile &heap, const Job &job)
{
    std::vector<FunctionRow> rows(heap.records.size());
    for (const StackTotal &stack : stackTotals(profile)) {
        job.checkStop();
        std::size_t depth = 0;
        for (const std::uint32_t location : profile.stacks[stack.stack]) {
            for (const Frame &frame : profile.locations[location].frames) {
                const std::uint64_t guid = heap.contexts[stack.stack].frames[depth].guid;
                const auto record = std::ranges::lower_bound(heap.records, guid, {}, &HeapRecord::guid);
                FunctionRow &row = rows[record - heap.records.begin()];
                row.frame = frame;
                row.record = &*record;
                row.count(stack, depth++ == 0);
            }
        }
    }
    return rows;
}

void addFunctionKeys(TableBuilder<FunctionRow> &builder, const std::shared_ptr<const Profile> &profile,
                     std::string_view groupBy)
{
    const auto nameOfRow = [profile](const FunctionRow &row) { return profile->functions[row.frame.function].name; };
    if (groupBy != "module") {
        builder.column({.name = "function", .title = "Function", .unit = Unit::Text, .isKey = true}, nameOfRow)
            .evidence([nameOfRow](const FunctionRow &row) { return Evidence{.name = nameOfRow(row)}; });
    }
    // Two builds of a program often differ in name, so functions are compared by theirs alone.
    builder.column({.name = "module", .title = "Module", .unit = Unit::Text, .isKey = groupBy == "module"},
                   [profile](const FunctionRow &row) { return profile->functions[row.frame.function].module; });
    if (groupBy == "line") {
        builder
            .column({.name = "file", .title = "File", .unit = Unit::Text, .isKey = true},
                    [profile](const FunctionRow &row) { return profile->files[row.frame.file]; })
            .column({.name = "line", .title = "Line", .unit = Unit::Id, .isKey = true}, [](const FunctionRow &row) {
                return row.frame.line == 0 ? Cell() : Cell(std::int64_t(row.frame.line));
            });
    }
}

void addFunctionValues(TableBuilder<FunctionRow> &builder, const Profile &profile)
{
    const auto shareOf = [whole = magnitudeOf(profile)](std::int64_t part) {
        return whole == 0 ? Cell() : Cell(double(part) / whole);
    };
    const bool hasPeriods = profile.hasPeriods;
    const Unit unit = hasPeriods ? Unit::Count : valueUnitOf(profile);
    builder
        .column({.name = "self", .title = hasPeriods ? "Self samples" : "Self", .unit = unit, .hasBar = !hasPeriods},
                [hasPeriods](const FunctionRow &row) { return hasPeriods ? row.selfSamples : row.self; })
        .column({.name = "self_share", .title = "Self share", .unit = Unit::Share, .hasBar = hasPeriods},
                [shareOf](const FunctionRow &row) { return shareOf(row.self); })
        .column({.name = "total", .title = hasPeriods ? "Total samples" : "Total", .unit = unit, .hasBar = !hasPeriods},
                [hasPeriods](const FunctionRow &row) { return hasPeriods ? row.totalSamples : row.total; })
        .column({.name = "total_share", .title = "Total share", .unit = Unit::Share, .hasBar = hasPeriods},
                [shareOf](const FunctionRow &row) { return shareOf(row.total); });
    if (!hasPeriods)
        return;
    builder
        .column({"self_period", "Self " + profile.name, valueUnitOf(profile)},
                [](const FunctionRow &row) { return row.self; })
        .column({"total_period", "Total " + profile.name, valueUnitOf(profile)},
                [](const FunctionRow &row) { return row.total; })
        .column({"event", "Event", Unit::Text}, [name = profile.name](const FunctionRow & /*row*/) { return name; });
}

/// With their parameters and template arguments.
void addSymbolColumn(TableBuilder<FunctionRow> &builder, const std::shared_ptr<const Profile> &profile, const Job &job)
{
    const std::vector<std::string_view> symbols(profile->symbols.begin(), profile->symbols.end());
    const auto names = std::make_shared<const std::vector<std::string>>(shownNames(symbols, job, NameForm::Full));
    builder.column(
        {.name = "symbol", .title = "Symbol", .unit = Unit::Text, .isKey = true}, [=](const FunctionRow &row) {
            return row.frame.symbol == 0 ? profile->functions[row.frame.function].name : (*names)[row.frame.symbol];
        });
}

/// Calls `add(sample)` for those that the query chooses.
template<class Add>
void forEachChosenSample(const Query &query, const Profile &profile, Add add)
{
    const SampleFilter filter(query, profile);
    for (std::size_t index = 0; index < profile.samples.size(); ++index) {
        if (filter.chooses(index))
            add(profile.samples[index]);
    }
}

using SelfValue = std::function<Cell(const FunctionRow &)>;

/// A column for each event but the chosen one, with its self values.
void addOtherEvents(TableBuilder<FunctionRow> &builder, const Query &query,
                    const std::function<SelfValue(const Profile &)> &selfValuesOf)
{
    const std::shared_ptr<const Profile> chosen = chosenProfile(query);
    std::set<std::string> names{"self_share", "self_period"};
    for (const std::shared_ptr<const Profile> &other : query.events().profiles) {
        if (other == chosen)
            continue;
        std::string name = "self_" + other->name;
        std::ranges::replace_if(
            name, [](unsigned char letter) { return !std::isalnum(letter); }, '_');
        while (!names.insert(name).second)
            name += '_';
        builder.column({name, "Self " + other->name, valueUnitOf(*other)}, selfValuesOf(*other));
    }
}

SelfValue selfByFrame(const Query &query, const std::shared_ptr<const Profile> &shown, const Profile &other)
{
    std::vector<std::int64_t> byLeaf(other.locations.size());
    forEachChosenSample(query, other, [&](const Sample &sample) {
        if (!other.stacks[sample.stack].empty())
            byLeaf[other.stacks[sample.stack].front()] += sample.value;
    });
    const auto byKey = std::make_shared<std::unordered_map<std::string, std::int64_t>>();
    for (std::size_t leaf = 0; leaf < byLeaf.size(); ++leaf) {
        if (byLeaf[leaf] != 0)
            (*byKey)[rowKeyOf(other, countedFrames(other.locations[leaf], query.options).front(),
                              query.options.groupBy)] += byLeaf[leaf];
    }
    return [byKey, shown, groupBy = query.options.groupBy](const FunctionRow &row) {
        const auto found = byKey->find(rowKeyOf(*shown, row.frame, groupBy));
        return found == byKey->end() ? 0 : found->second;
    };
}

/// The threads or processes of a query, each with its threads.
std::vector<ProcessTotals> ownersOf(const Query &query, const Job &job)
{
    std::vector<ProcessTotals> processes = busiestProcesses(query, job);
    if (query.options.groupBy == "process")
        return processes;
    std::vector<ProcessTotals> threads;
    for (const ProcessTotals &process : processes) {
        for (const ThreadIndex thread : process.threads)
            threads.push_back({{process.process.pid, query.trace->threads[thread].name}, {thread}});
    }
    return threads;
}

std::vector<FunctionRow> rowsOfOwners(const Query &query, const Profile &profile,
                                      const std::vector<ProcessTotals> &owners)
{
    std::vector<FunctionRow> rows(owners.size());
    std::vector<std::uint32_t> ownerOf(query.trace->threads.size());
    for (std::uint32_t owner = 0; owner < owners.size(); ++owner) {
        rows[owner].owner = owner;
        for (const ThreadIndex thread : owners[owner].threads)
            ownerOf[thread] = owner;
    }
    forEachChosenSample(query, profile, [&](const Sample &sample) {
        if (sample.thread == noThread)
            return;
        FunctionRow &row = rows[ownerOf[sample.thread]];
        row.total = row.self += sample.value;
        row.totalSamples = row.selfSamples += sample.count;
    });
    return rows;
}

Table ownersTable(const Query &query, const std::shared_ptr<const Profile> &profile, const Job &job)
{
    if (!profile->timed)
        throw UsageError(
            "These stacks have no threads, so they cannot be grouped by " + query.options.groupBy
            + (query.trace->threads.empty() ? "." : ". Use `corelane table threads`, or choose one with --tid."));
    const auto owners = std::make_shared<const std::vector<ProcessTotals>>(ownersOf(query, job));
    TableBuilder<FunctionRow> builder;
    builder.column({"pid", "PID", Unit::Id}, [=](const FunctionRow &row) { return (*owners)[row.owner].process.pid; });
    if (query.options.groupBy == "thread") {
        builder.column({.name = "tid", .title = "TID", .unit = Unit::Id, .role = ColumnRole::ThreadKey},
                       [owners, trace = query.trace](const FunctionRow &row) {
                           return trace->threads[(*owners)[row.owner].threads.front()].tid;
                       });
    }
    builder
        .column({.name = "name", .title = "Name", .unit = Unit::Text, .isKey = true},
                [=](const FunctionRow &row) { return (*owners)[row.owner].process.name; })
        .evidence([=](const FunctionRow &row) { return Evidence{.threads = (*owners)[row.owner].threads}; });
    addFunctionValues(builder, *profile);
    addOtherEvents(builder, query, [&](const Profile &other) -> SelfValue {
        return [rows = rowsOfOwners(query, other, *owners)](const FunctionRow &row) { return rows[row.owner].self; };
    });
    std::vector<FunctionRow> rows = rowsOfOwners(query, *profile, *owners);
    std::erase_if(rows, [](const FunctionRow &row) { return row.self == 0; });
    std::ranges::stable_sort(rows, std::greater(), &FunctionRow::self);
    return builder.build(std::move(rows));
}

Table framesTable(const Query &query, const std::shared_ptr<const Profile> &profile, const Job &job)
{
    const std::string &groupBy = query.options.groupBy;
    const std::shared_ptr<const HeapProfile> heap = groupBy == "function" ? query.trace->heap : nullptr;
    std::vector<FunctionRow> rows =
        heap ? rowsOfRecords(*profile, *heap, job) : rowsOfFrames(*profile, query.options, job);
    std::ranges::stable_sort(rows, {}, [&](const FunctionRow &row) {
        const Function &function = profile->functions[row.frame.function];
        return std::tuple(-row.self, -row.total, std::string_view(function.name), std::string_view(function.module),
                          row.frame.line);
    });

    TableBuilder<FunctionRow> builder;
    addFunctionKeys(builder, profile, groupBy);
    if (groupBy == "symbol")
        addSymbolColumn(builder, profile, job);
    addFunctionValues(builder, *profile);
    addOtherEvents(builder, query, [&](const Profile &other) { return selfByFrame(query, profile, other); });
    if (heap) {
        // The copy of `heap` keeps the rows' records alive.
        builder.column({"guid", "GUID", Unit::Id}, [heap](const FunctionRow &row) { return row.record->guid; })
            .column({"alloc_sites", "Allocation sites"},
                    [](const FunctionRow &row) { return std::ssize(row.record->allocationSites); })
            .column({"call_sites", "Call sites"},
                    [](const FunctionRow &row) { return std::ssize(row.record->callSites); });
    }
    return builder.build(std::move(rows));
}

/// Rows are of the chosen event, so the column of another may lack its largest values.
void noteUnlistedValues(Table &table, const Query &query)
{
    const std::shared_ptr<const Profile> chosen = chosenProfile(query);
    for (const std::shared_ptr<const Profile> &other : query.events().profiles) {
        const auto column = std::ranges::find(table.columns, "Self " + other->name, &Column::title);
        if (other == chosen || column == table.columns.end())
            continue;
        double all = 0;
        double listed = 0;
        forEachChosenSample(query, *other, [&](const Sample &sample) { all += double(sample.value); });
        for (std::size_t row = 0; row < table.rowCount; ++row)
            listed += double(table.cell(row, std::size_t(column - table.columns.begin())).number().value_or(0));
        if (constexpr double leastShare = 0.05; all > 0 && all - listed > all * leastShare)
            table.notes.push_back(fmt::format("{} of {} has no row here. --event {} lists it all.",
                                              formatShare(1 - listed / all), other->name, shellCommand({other->name})));
    }
}

Table functionsTable(const Query &query, const Job &job)
{
    const std::shared_ptr<const Profile> profile = profileOf(query, job);
    const bool byOwner = query.options.groupBy == "thread" || query.options.groupBy == "process";
    Table table = byOwner ? ownersTable(query, profile, job) : framesTable(query, profile, job);
    table.notes = profileNotes(query, *profile);
    noteUnlistedValues(table, query);
    return table;
}

const Registered<TableKind> functionsKind({
    .name = "functions",
    .title = "Functions",
    .rowIs = "a function, or what --group-by says",
    .order = 50,
    .whyUnavailable = whyNoProfile,
    .make = functionsTable,
    .hasTab = false,
    .group = TableGroup::Profile,
});

} // namespace
} // namespace corelane
