#include "core/query/compare.h"

#include "core/base/limits.h"
#include "core/base/stringpool.h"
#include "core/base/text.h"
#include "core/query/celltext.h"
#include "core/scheduler/optionlist.h"

#include <fmt/format.h>

#include "core/trace/profile.h"
#include <numeric>

namespace corelane {
namespace {

constexpr std::uint32_t noRow = UINT32_MAX;

/// For each of `keysB`, the position in `keysA` of the same key's same occurrence, or `noRow`.
std::vector<std::uint32_t> matchInOrder(const std::vector<std::uint32_t> &keysA, std::vector<std::uint32_t> keysB,
                                        std::size_t keyCount)
{
    std::vector<std::uint32_t> first(keyCount, noRow);
    std::vector<std::uint32_t> next(keysA.size());
    for (auto row = std::uint32_t(keysA.size()); row-- > 0;)
        next[row] = std::exchange(first[keysA[row]], row);
    for (std::uint32_t &entry : keysB) {
        std::uint32_t &unmatched = first[entry];
        entry = unmatched;
        if (unmatched != noRow)
            unmatched = next[unmatched];
    }
    return keysB;
}

/// Tids wrap around, so they only decide between threads that are first seen together.
std::vector<ThreadIndex> inOrderOfCreation(const Trace &trace)
{
    std::vector<ThreadIndex> threads(trace.threads.size());
    std::iota(threads.begin(), threads.end(), 0);
    std::ranges::stable_sort(threads, {}, [&](ThreadIndex thread) {
        const bool isSeen = trace.recorded && !trace.recorded->threads[thread].empty();
        // An instruction trace first sees a thread when it gets a core, which varies from run to run.
        const bool seesCreation = isSeen && !trace.recorded->switchesInferred;
        return std::tuple(trace.threads[thread].totals ? trace.threads[thread].job : std::vector<TargetId>(),
                          seesCreation ? trace.recorded->threads[thread].front().time : limits::time,
                          trace.threads[thread].tid);
    });
    return threads;
}

struct RowPair {
    std::uint32_t a = noRow;
    std::uint32_t b = noRow;
};

/// `identities` names each of the table's threads by the index of its match in A.
std::vector<std::uint32_t> keysOf(const Table &table, const std::vector<std::int64_t> &identities, StringPool &keys,
                                  const Job &job)
{
    const bool rowsAreThreads = table.findColumn(ColumnRole::ThreadKey).has_value();
    std::vector<std::uint32_t> numbers;
    for (std::size_t row = 0; row < table.rowCount; ++row) {
        if (row % 4096 == 0)
            job.checkStop();
        CellList key;
        for (std::size_t column = 0; column < table.columns.size(); ++column) {
            if (table.columns[column].isKey)
                key.push_back(table.cell(row, column));
        }
        // Further threads of the evidence, such as a waker, may differ between two runs.
        if (rowsAreThreads)
            key.emplace_back(identities[table.evidence(row).threads.at(0)]);
        numbers.push_back(keys.intern(jsonText(key)));
    }
    return numbers;
}

/// A's rows in their order, then those that only B has.
std::vector<RowPair> pairRows(const Table &a, const Table &b, const Trace &traceA, const Trace &traceB, const Job &job)
{
    std::vector<std::int64_t> threadsA(traceA.threads.size());
    std::iota(threadsA.begin(), threadsA.end(), 0);
    const std::vector<ThreadIndex> matches = matchThreads(traceA, traceB);
    StringPool keys;
    const std::vector<std::uint32_t> keysA = keysOf(a, threadsA, keys, job);
    std::vector<std::uint32_t> keysB = keysOf(b, {matches.begin(), matches.end()}, keys, job);
    const std::vector<std::uint32_t> rowsInA = matchInOrder(keysA, std::move(keysB), keys.size());

    std::vector<RowPair> pairs(a.rowCount);
    for (std::uint32_t row = 0; row < a.rowCount; ++row)
        pairs[row].a = row;
    for (std::uint32_t row = 0; row < b.rowCount; ++row)
        (rowsInA[row] == noRow ? pairs.emplace_back() : pairs[rowsInA[row]]).b = row;
    return pairs;
}

/// One input's values in a column, which are null for a row or column that it lacks.
struct ComparedSide {
    std::shared_ptr<const Table> table;
    std::uint32_t RowPair::*row = nullptr;
    std::optional<std::size_t> column;

    [[nodiscard]] bool has(const RowPair &pair) const { return column && pair.*row != noRow; }

    [[nodiscard]] std::string whyNoData() const
    {
        return column ? table->columns[*column].whyNoData
                      : std::string(row == &RowPair::a ? "A" : "B") + " has no such column";
    }

    Cell operator()(const RowPair &pair) const
    {
        if (!column || pair.*row == noRow)
            return {};
        Cell cell = table->cell(pair.*row, *column);
        if (const auto *time = std::get_if<std::int64_t>(&cell); time && table->columns[*column].unit == Unit::Instant)
            return *time - table->origin;
        return cell;
    }
};

Cell changeBetween(const ComparedSide &a, const ComparedSide &b, const RowPair &pair)
{
    long double change = 0;
    bool isWhole = true;
    for (const ComparedSide *side : {&b, &a}) {
        if (!side->has(pair))
            continue;
        const Cell cell = (*side)(pair);
        const std::optional<long double> number = cell.number();
        if (!number)
            return {};
        change += side == &b ? *number : -*number;
        isWhole = isWhole && !std::holds_alternative<double>(cell);
    }
    if (isWhole && std::abs(change) < 0x1p63L)
        return std::int64_t(change);
    return double(change);
}

void addCompared(TableBuilder<RowPair> &table, const Column &column, const ComparedSide &a, const ComparedSide &b)
{
    if (column.isKey) {
        table.column(column, [a, b](const RowPair &pair) { return a.has(pair) ? a(pair) : b(pair); });
        return;
    }
    const bool mixesAxes =
        a.table->axis != b.table->axis && (column.unit == Unit::Duration || column.unit == Unit::Instant);
    const Column &ofB = b.column ? b.table->columns[*b.column] : column;
    const bool mixesEvents = ofB.unit != column.unit;
    const auto part = [&](ColumnSide side, const char *suffix, const std::string &heading, Unit unit) {
        std::string why = side == ColumnSide::B ? "" : a.whyNoData();
        if (why.empty() && side != ColumnSide::A)
            why = b.whyNoData();
        if (why.empty() && side == ColumnSide::Change && mixesAxes)
            why = "one side counts time and the other steps";
        if (why.empty() && side == ColumnSide::Change && mixesEvents)
            why = "the sides count different events";
        // A compared row has two lengths, so neither is the length of the row.
        return Column{.name = column.name + suffix,
                      .title = (side == ColumnSide::B ? ofB : column).title + heading,
                      .unit = unit,
                      .role = column.role == ColumnRole::Length ? ColumnRole::Value : column.role,
                      .isOutermostFirst = column.isOutermostFirst,
                      .side = side,
                      .source = column.name,
                      .whyNoData = why};
    };
    const auto addSide = [&](const ComparedSide &values, ColumnSide side, const char *suffix,
                             const std::string &letter) {
        const bool isSteps = mixesAxes && values.table->axis == Axis::Steps;
        table.column(part(side, suffix, letter + (isSteps ? " (steps)" : ""),
                          isSteps ? Unit::Count : (side == ColumnSide::B ? ofB : column).unit),
                     values);
    };
    addSide(a, ColumnSide::A, "_a", " A");
    addSide(b, ColumnSide::B, "_b", " B");
    if (column.unit == Unit::Text || column.unit == Unit::Id)
        return;
    const bool isInstant = column.unit == Unit::Instant;
    const bool isComparable = a.column && b.column && !mixesAxes && !mixesEvents;
    table.column(part(ColumnSide::Change, "_change", " change", isInstant ? Unit::Duration : column.unit),
                 [=](const RowPair &pair) {
                     const bool hasChange = isComparable && (!isInstant || (a.has(pair) && b.has(pair)));
                     return hasChange ? changeBetween(a, b, pair) : Cell();
                 });
}

std::vector<std::string> comparedNotes(const Table &a, const Table &b)
{
    std::vector<std::string> notes;
    notes.reserve(a.notes.size() + b.notes.size());
    for (const std::string &note : a.notes)
        notes.push_back(std::ranges::count(b.notes, note) > 0 ? note : "A: " + note);
    for (const std::string &note : b.notes) {
        if (std::ranges::count(a.notes, note) == 0)
            notes.push_back("B: " + note);
    }
    return notes;
}

/// B counts the event that A does, if it has that one too. Modifiers such as ":u" do not make it another.
Query withEventOf(const Query &a, Query b)
{
    const auto eventOf = [](const Profile &profile) { return profile.name.substr(0, profile.name.find(':')); };
    const Profile *shown = a.trace->defaultProfile();
    const auto same = std::ranges::find_if(
        b.trace->profiles, [&](const auto &profile) { return shown && eventOf(*profile) == eventOf(*shown); });
    if (b.options.event.empty() && same != b.trace->profiles.end() && same != b.trace->profiles.begin())
        b.options.event = (*same)->name;
    return b;
}

/// "1.20 s to 0.78 s", unless the shorter would be left with a single digit.
std::string inOneUnit(Time from, Time to)
{
    const std::string longer = formatNanoseconds(std::max(from, to));
    const std::string unit = longer.substr(longer.find(' ') + 1);
    const std::map<std::string, double> scales{{"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    const auto text = [&](Time length) {
        const double number = scales.contains(unit) ? double(length) / scales.at(unit) : 0;
        return number >= 0.1 && number < 0.995 ? fmt::format("{:.2f} {}", number, unit) : formatNanoseconds(length);
    };
    return text(from) + " to " + text(to);
}

} // namespace

std::vector<ThreadIndex> matchThreads(const Trace &a, const Trace &b)
{
    StringPool names;
    const auto namesOf = [&](const Trace &trace, const std::vector<ThreadIndex> &threads) {
        std::vector<std::uint32_t> numbers;
        numbers.reserve(threads.size());
        for (const ThreadIndex thread : threads)
            numbers.push_back(names.intern(trace.threads[thread].name));
        return numbers;
    };
    const std::vector<ThreadIndex> orderA = inOrderOfCreation(a);
    const std::vector<ThreadIndex> orderB = inOrderOfCreation(b);
    const std::vector<std::uint32_t> namesA = namesOf(a, orderA);
    std::vector<std::uint32_t> namesB = namesOf(b, orderB);
    const std::vector<std::uint32_t> places = matchInOrder(namesA, std::move(namesB), names.size());
    std::vector<ThreadIndex> matches(orderB.size());
    for (std::size_t place = 0; place < places.size(); ++place)
        matches[orderB[place]] = places[place] == noRow ? noThread : orderA[places[place]];
    return matches;
}

Table compareTables(const TableKind &kind, const Query &a, const Query &b, const Job &job)
{
    const auto tableA = std::make_shared<const Table>(makeTable(kind, a, job));
    const auto tableB = std::make_shared<const Table>(makeTable(kind, withEventOf(a, b), job));
    if (tableA->columns.empty() || tableB->columns.empty())
        return {.notes = comparedNotes(*tableA, *tableB)};

    std::vector<Column> columns = tableA->columns;
    std::ranges::copy_if(tableB->columns, std::back_inserter(columns),
                         [&](const Column &column) { return !tableA->findColumn(column.name); });
    std::ranges::stable_partition(columns, &Column::isKey);
    TableBuilder<RowPair> builder;
    for (const Column &column : columns) {
        addCompared(builder, column, {tableA, &RowPair::a, tableA->findColumn(column.name)},
                    {tableB, &RowPair::b, tableB->findColumn(column.name)});
    }
    if (tableA->evidence)
        builder.evidence(
            [tableA](const RowPair &pair) { return pair.a == noRow ? Evidence() : tableA->evidence(pair.a); });

    Table table = builder.build(pairRows(*tableA, *tableB, *a.trace, *b.trace, job));
    table.notes = comparedNotes(*tableA, *tableB);
    if (tableA->axis == tableB->axis)
        table.axis = tableA->axis;
    else
        table.notes.emplace_back("One side counts time and the other steps, so lengths of time show no change.");
    return table;
}

std::string describeChange(const Query &a, const Query &b)
{
    if (b.range && b.span().empty() && !b.extent().empty())
        return "The range lies outside B";
    if (a.axis() != b.axis() || a.span().empty() || b.span().empty())
        return fmt::format("A lasts {}, B {}", formatDuration(a.span().length(), a.axis()),
                           formatDuration(b.span().length(), b.axis()));
    return describeChange(a.span().length(), b.span().length(), a.axis());
}

std::string describeChange(Time lengthA, Time lengthB, Axis axis)
{
    const std::string textA = formatDuration(lengthA, axis);
    const std::string textB = formatDuration(lengthB, axis);
    const double change = double(lengthB - lengthA) / double(lengthA);
    if (std::abs(change) < 0.0005)
        return "No change: " + textA;
    const std::string lengths = axis == Axis::Steps ? textA + " to " + textB : inOneUnit(lengthA, lengthB);
    if (change >= 1)
        return fmt::format("{:.1f} times as long: {}", change + 1, lengths);
    return fmt::format("{} {}: {}", formatShare(std::abs(change)), change < 0 ? "faster" : "slower", lengths);
}

std::vector<std::string> argumentsAgainst(const Query &a, const Query &b)
{
    std::vector<std::string> words;
    if (b.trace->paths != a.trace->paths) {
        for (const std::filesystem::path &path : b.trace->paths)
            words.push_back("--against=" + path.string());
    }
    if (b.choice.kind == ScheduleKind::Predicted) {
        words.insert(words.end(), {"--schedule-b", "predicted"});
        WhatIf own = b.choice.whatIf;
        own.cores = std::int64_t(b.coreCount());
        std::ranges::move(argumentsFor(own, "-b"), std::back_inserter(words));
        return words;
    }
    if (b.choice.kind != ScheduleKind::Simulated) {
        if (b.choice.kind != a.choice.kind || words.empty())
            words.insert(words.end(), {"--schedule-b", std::string(nameOf(b.choice.kind))});
        return words;
    }
    words.insert(words.end(), {"--schedule-b", "simulated", "--cores-b", std::to_string(b.choice.options.cores)});
    // A's own words leave its options out unless it is simulated.
    const SchedulerOptions inherited = a.choice.kind == ScheduleKind::Simulated ? a.choice.options : SchedulerOptions();
    for (const SchedulerOption &option : schedulerOptionList()) {
        if (const double value = option.valueIn(b.choice.options); value != option.valueIn(inherited))
            words.insert(words.end(), {std::string(option.flag) + "-b", fmt::to_string(value)});
    }
    return words;
}

std::vector<std::string> warningsAgainst(const Query &a, const Query &b)
{
    const std::vector<std::string> said = warningsOf(a);
    std::vector<std::string> warnings;
    for (const std::string &warning : warningsOf(b)) {
        if (std::ranges::find(said, warning) == said.end())
            warnings.push_back("B: " + warning);
    }
    return warnings;
}

Query narrowedLike(const Query &a, Query b, Time offset, std::span<const ThreadIndex> matches)
{
    b.range.reset();
    if (a.range && a.axis() == b.axis()) {
        const auto moved = [&](Time time) {
            const __int128_t shifted = __int128_t(time) - a.extent().begin + b.extent().begin - offset;
            return std::abs(time) == limits::time ? time
                                                  : Time(std::clamp<__int128_t>(shifted, -limits::time, limits::time));
        };
        b.range = {moved(a.range->begin), moved(a.range->end)};
    }
    b.threads.reset();
    if (a.threads) {
        std::vector<ThreadIndex> found;
        if (matches.empty())
            matches = found = matchThreads(*a.trace, *b.trace);
        std::vector<ThreadIndex> chosen;
        for (ThreadIndex thread = 0; thread < matches.size(); ++thread) {
            if (a.includes(matches[thread]))
                chosen.push_back(thread);
        }
        b.threads = std::move(chosen);
    }
    return b;
}

} // namespace corelane
