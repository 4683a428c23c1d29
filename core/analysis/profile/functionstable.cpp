#include "core/analysis/profile/queryprofile.h"
#include "core/base/stringpool.h"
#include "core/query/tablekind.h"
#include "core/trace/heapprofile.h"
#include "core/trace/stacktotals.h"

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

FrameRows groupFrames(const Profile &profile, std::string_view groupBy)
{
    const bool byModule = groupBy == "module";
    const bool byLine = groupBy == "line";
    FrameRows grouped;
    // A key is the bytes of whatever tells rows apart.
    StringPool keys;
    for (const Location &location : profile.locations) {
        grouped.firstFrame.push_back(grouped.rowOfFrame.size());
        for (const Frame &frame : location.frames) {
            const std::string_view bytes(reinterpret_cast<const char *>(&frame),
                                         byLine ? sizeof frame : sizeof frame.function);
            const std::uint32_t row = keys.intern(byModule ? profile.functions[frame.function].module : bytes);
            if (row == grouped.rows.size())
                grouped.rows.push_back({frame});
            grouped.rowOfFrame.push_back(row);
        }
    }
    grouped.firstFrame.push_back(grouped.rowOfFrame.size());
    return grouped;
}

std::vector<FunctionRow> rowsOfFrames(const Profile &profile, std::string_view groupBy, const Job &job)
{
    FrameRows grouped = groupFrames(profile, groupBy);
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
    std::int64_t whole = 0;
    for (const Sample &sample : profile.samples)
        whole += sample.value;
    const auto shareOf = [whole](std::int64_t part) {
        return whole == 0 ? Cell() : Cell(double(part) / double(whole));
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

Table functionsTable(const Query &query, const Job &job)
{
    const std::shared_ptr<const Profile> profile = profileOf(query, job);
    const std::string &groupBy = query.options.groupBy;
    const std::shared_ptr<const HeapProfile> heap = groupBy == "function" ? query.trace->heap : nullptr;
    std::vector<FunctionRow> rows = heap ? rowsOfRecords(*profile, *heap, job) : rowsOfFrames(*profile, groupBy, job);
    std::ranges::stable_sort(rows, {}, [&](const FunctionRow &row) {
        const Function &function = profile->functions[row.frame.function];
        return std::tuple(-row.self, -row.total, std::string_view(function.name), std::string_view(function.module),
                          row.frame.line);
    });

    TableBuilder<FunctionRow> builder;
    addFunctionKeys(builder, profile, groupBy);
    addFunctionValues(builder, *profile);
    if (heap) {
        // The copy of `heap` keeps the rows' records alive.
        builder.column({"guid", "GUID", Unit::Id}, [heap](const FunctionRow &row) { return row.record->guid; })
            .column({"alloc_sites", "Allocation sites"},
                    [](const FunctionRow &row) { return std::ssize(row.record->allocationSites); })
            .column({"call_sites", "Call sites"},
                    [](const FunctionRow &row) { return std::ssize(row.record->callSites); });
    }
    Table table = builder.build(std::move(rows));
    table.notes = profileNotes(query, *profile);
    return table;
}

const Registered<TableKind> functionsKind({
    .name = "functions",
    .title = "Functions",
    .rowIs = "a function, or with --group-by a module or source line",
    .order = 50,
    .whyUnavailable = whyNoProfile,
    .make = functionsTable,
    .hasTab = false,
    .group = TableGroup::Profile,
});

} // namespace
} // namespace corelane
