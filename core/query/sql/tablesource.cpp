#include "core/query/sql/tablesource.h"

#include "core/query/celltext.h"

namespace corelane::sql {
namespace {

class CellReader final : public ItemReader {
public:
    explicit CellReader(const Table &table) : m_table(table) {}

    std::size_t moveTo(const Group & /*group*/, std::uint32_t item) override
    {
        m_row = item;
        return 1;
    }

    Value value(std::size_t /*row*/, int column) override
    {
        if (std::size_t(column) == m_table.columns.size()) {
            const std::vector<ThreadIndex> threads = m_table.evidence(m_row).threads;
            return threads.empty() ? Value() : Value(std::int64_t(threads.front()));
        }
        Cell cell = m_table.cell(m_row, std::size_t(column));
        if (std::holds_alternative<std::monostate>(cell))
            return {};
        if (const auto *integer = std::get_if<std::int64_t>(&cell))
            return *integer;
        if (const auto *large = std::get_if<std::uint64_t>(&cell); large && *large <= INT64_MAX)
            return std::int64_t(*large);
        if (const auto *real = std::get_if<double>(&cell))
            return *real;
        if (const auto *truth = std::get_if<bool>(&cell))
            return std::int64_t(*truth);
        auto *text = std::get_if<std::string>(&cell);
        m_text = text ? std::move(*text) : jsonText(cell);
        return std::string_view(m_text);
    }

private:
    const Table &m_table;
    std::size_t m_row = 0;
    std::string m_text;
};

} // namespace

Source sourceOfTable(Table table)
{
    Source source{.groups = {{.end = std::uint32_t(table.rowCount)}}, .notes = table.notes};
    for (const Column &column : table.columns)
        source.columns.push_back({column.name});
    if (table.evidence && !table.findColumn("thread")
        && (table.findColumn(ColumnRole::Thread) || table.findColumn(ColumnRole::ThreadKey)))
        source.columns.push_back({.name = "thread", .isHidden = true});
    source.makeReader = [shared = std::make_shared<const Table>(std::move(table))] {
        return std::make_unique<CellReader>(*shared);
    };
    return source;
}

} // namespace corelane::sql
