#include "core/analysis/profile/functiondetail.h"

#include "core/analysis/profile/queryprofile.h"
#include "core/trace/stacktotals.h"

#include <QFile>
#include <QTextStream>

#include <map>
#include <utility>

namespace corelane {
namespace {

/// Takes each stack's value once.
struct StackSum {
    std::int64_t value = 0;
    std::size_t lastStack = SIZE_MAX;

    void add(std::size_t stack, std::int64_t amount) { value += std::exchange(lastStack, stack) != stack ? amount : 0; }
};

struct LineSums {
    std::int64_t self = 0;
    StackSum total;
};

struct FunctionSums {
    bool occurs = false;
    std::map<std::uint32_t, StackSum> callers;
    std::map<std::uint32_t, StackSum> callees;
    std::map<std::uint32_t, StackSum> files;
    /// By file and line.
    std::map<std::uint32_t, std::map<std::uint32_t, LineSums>> lines;
};

FunctionSums sumsOfFunction(const Profile &profile, const Function &wanted, const Job &job)
{
    std::vector<bool> isWanted;
    isWanted.reserve(profile.functions.size());
    for (const Function &function : profile.functions)
        isWanted.push_back(function.name == wanted.name && (wanted.module.empty() || function.module == wanted.module));
    FunctionSums sums;
    for (const auto &[stack, value, count] : stackTotals(profile)) {
        job.checkStop();
        const Frame *inner = nullptr;
        for (const std::uint32_t location : profile.stacks[stack]) {
            for (const Frame &frame : profile.locations[location].frames) {
                if (inner && isWanted[inner->function])
                    sums.callers[frame.function].add(stack, value);
                if (inner && isWanted[frame.function])
                    sums.callees[inner->function].add(stack, value);
                if (isWanted[frame.function] && frame.file != 0 && frame.line != 0) {
                    LineSums &line = sums.lines[frame.file][frame.line];
                    line.self += inner ? 0 : value;
                    line.total.add(stack, value);
                    sums.files[frame.file].add(stack, value);
                }
                sums.occurs = sums.occurs || isWanted[frame.function];
                inner = &frame;
            }
        }
    }
    return sums;
}

Table neighboursTable(const Profile &profile, const std::map<std::uint32_t, StackSum> &sums, std::string title)
{
    using Row = std::pair<std::string, std::int64_t>;
    std::vector<Row> rows;
    rows.reserve(sums.size());
    for (const auto &[function, sum] : sums)
        rows.emplace_back(profile.functions[function].name, sum.value);
    std::ranges::stable_sort(rows, std::greater(), &Row::second);
    return TableBuilder<Row>()
        .column({.name = "total", .title = "Total", .unit = valueUnitOf(profile), .hasBar = true},
                [](const Row &row) { return row.second; })
        .column({"function", std::move(title), Unit::Text}, [](const Row &row) { return row.first; })
        .evidence([](const Row &row) { return Evidence{.name = row.first}; })
        .build(std::move(rows));
}

/// The longest ending of the recorded path wins, so that `a/util.c` is not taken for `b/util.c`.
std::optional<std::filesystem::path> findSource(const std::filesystem::path &recorded,
                                                const std::vector<std::filesystem::path> &inputs)
{
    std::error_code ignored;
    if (recorded.is_absolute() && is_regular_file(recorded, ignored))
        return recorded;
    std::vector<std::filesystem::path> folders;
    for (const std::filesystem::path &input : inputs) {
        const std::filesystem::path whole = weakly_canonical(absolute(input, ignored), ignored);
        folders.insert(folders.end(), {whole, whole.parent_path(), whole.parent_path().parent_path()});
    }
    constexpr std::size_t longestPath = 4096;
    std::string ending = recorded.native().size() <= longestPath ? recorded.lexically_normal().relative_path() : "";
    while (!ending.empty()) {
        for (const std::filesystem::path &folder : folders) {
            if (is_regular_file(folder / ending, ignored))
                return folder / ending;
        }
        const std::size_t slash = ending.find('/');
        ending.erase(0, slash == std::string::npos ? slash : slash + 1);
    }
    return std::nullopt;
}

struct SourceRow {
    std::int64_t line = 0;
    std::optional<LineSums> sums;
    std::string text;
};

std::vector<SourceRow> readSource(const std::filesystem::path &path, const Job &job)
{
    constexpr qint64 mostBytes = 32 << 20;
    QFile file(path);
    std::vector<SourceRow> rows;
    if (file.size() == 0 || file.size() > mostBytes || !file.open(QIODevice::ReadOnly))
        return rows;
    QTextStream stream(&file);
    for (QString line; stream.readLineInto(&line); job.checkStop())
        rows.push_back({std::ssize(rows) + 1, {}, line.left(500).replace('\t', "    ").toStdString()});
    return rows;
}

void annotateSource(FunctionDetail &detail, const Profile &profile, const std::string &recorded,
                    std::map<std::uint32_t, LineSums> lines, std::uint32_t askedLine,
                    const std::optional<std::filesystem::path> &found, const Job &job)
{
    if (askedLine != 0)
        lines.try_emplace(askedLine);
    std::vector<SourceRow> rows = found ? readSource(*found, job) : std::vector<SourceRow>();
    const bool hasText = rows.size() >= lines.rbegin()->first;
    if (hasText)
        detail.aboutSource = found->string();
    else if (!found)
        detail.aboutSource = "Put " + std::filesystem::path(recorded).filename().string()
            + " beside the input to see its text. It is not at " + recorded;
    else
        detail.aboutSource =
            found->string() + (rows.empty() ? " cannot be read." : " is shorter than the source of this build.");
    if (!hasText)
        rows.clear();
    std::pair<std::int64_t, std::int64_t> hottest{INT64_MIN, INT64_MIN};
    for (const auto &[line, sums] : lines) {
        SourceRow &row = hasText ? rows[line - 1] : rows.emplace_back(SourceRow{line});
        row.sums = sums;
        if (const std::pair heat(line == askedLine ? INT64_MAX : sums.self, sums.total.value); heat > hottest) {
            hottest = heat;
            detail.hottestRow = std::size_t(&row - rows.data());
        }
    }
    const auto self = [](const SourceRow &row) {
        return row.sums && row.sums->self != 0 ? Cell(row.sums->self) : Cell();
    };
    const auto total = [](const SourceRow &row) {
        return row.sums && row.sums->total.value != 0 ? Cell(row.sums->total.value) : Cell();
    };
    const auto shareOf = [whole = std::max(magnitudeOf(profile), 1.0)](auto value) {
        return [=](const SourceRow &row) {
            const std::optional<long double> part = value(row).number();
            return part ? Cell(double(*part) / whole) : Cell();
        };
    };
    TableBuilder<SourceRow> table;
    table.column({"self", "Self", valueUnitOf(profile)}, self)
        .column({"total", "Total", valueUnitOf(profile)}, total)
        .column({.name = "self_share", .title = "Self", .unit = Unit::Share, .hasBar = true}, shareOf(self))
        .column({.name = "total_share", .title = "Total", .unit = Unit::Share, .hasBar = true}, shareOf(total))
        .column({"line", "Line", Unit::Id}, [](const SourceRow &row) { return row.line; });
    if (hasText)
        table.column({"source", found->filename().string(), Unit::Text}, [](const SourceRow &row) { return row.text; });
    detail.lines = table.build(std::move(rows));
}

} // namespace

FunctionDetail functionDetail(const Profile &profile, const Function &function,
                              const std::vector<std::filesystem::path> &inputs, const Job &job, const SourceLine &place)
{
    FunctionSums sums = sumsOfFunction(profile, function, job);
    FunctionDetail detail{.occurs = sums.occurs,
                          .callers = neighboursTable(profile, sums.callers, "Called by"),
                          .callees = neighboursTable(profile, sums.callees, "Calls")};
    if (!place.file.empty() && place.line != 0) {
        const auto file = std::uint32_t(std::ranges::find(profile.files, place.file) - profile.files.begin());
        annotateSource(detail, profile, place.file, sums.lines[file], place.line, findSource(place.file, inputs), job);
        return detail;
    }
    if (sums.files.empty()) {
        detail.aboutSource = "No source lines are known for this function. They come from debug information (-g).";
        return detail;
    }
    const std::uint32_t file =
        std::ranges::max_element(sums.files, {}, [](const auto &entry) { return entry.second.value; })->first;
    const std::string &recorded = profile.files[file];
    annotateSource(detail, profile, recorded, sums.lines.at(file), 0, findSource(recorded, inputs), job);
    return detail;
}

std::optional<Function> heaviestWithSource(const Profile &profile, const std::vector<std::filesystem::path> &inputs,
                                           const Job &job)
{
    // A stack counts for its innermost frame that has a source, so a program whose time goes to libraries has one too.
    std::vector<std::optional<bool>> isFound(profile.files.size());
    const auto hasSource = [&](const Frame &frame) {
        if (!isFound[frame.file])
            isFound[frame.file] = frame.file != 0 && findSource(profile.files[frame.file], inputs);
        return frame.line != 0 && *isFound[frame.file];
    };
    std::map<std::uint32_t, std::int64_t> values;
    for (const StackTotal &total : stackTotals(profile)) {
        job.checkStop();
        for (const std::uint32_t location : profile.stacks[total.stack]) {
            const std::vector<Frame> &frames = profile.locations[location].frames;
            if (const auto frame = std::ranges::find_if(frames, hasSource); frame != frames.end()) {
                values[frame->function] += total.value;
                break;
            }
        }
    }
    const auto heaviest = std::ranges::max_element(values, {}, [](const auto &entry) { return entry.second; });
    return heaviest == values.end() ? std::nullopt : std::optional(profile.functions[heaviest->first]);
}

} // namespace corelane
