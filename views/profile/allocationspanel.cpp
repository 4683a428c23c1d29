#include "core/analysis/profile/heapchart.h"
#include "core/query/compare.h"
#include "core/query/rearrange.h"
#include "core/trace/heapprofile.h"
#include "core/trace/profile.h"
#include "models/base/qtext.h"
#include "models/tables/tablecolumns.h"
#include "views/charts/chartview.h"
#include "views/panels/tableview.h"
#include "views/profile/profilepanel.h"
#include "views/profile/sidetable.h"

#include <QComboBox>
#include <QSplitter>
#include <fmt/format.h>

namespace corelane {
namespace {

const TableKind &allocationsTableKind()
{
    return *Registered<TableKind>::find("allocations");
}

/// A whole stack is too wide to stand among the figures, so it moves to the end and leaves its innermost frame.
Table withAllocatingFunction(Table table)
{
    const std::optional<std::size_t> frames = table.findColumn("frames");
    if (!frames)
        return table;
    const std::size_t last = table.columns.size();
    table.columns.push_back({"frames", "Call stack", Unit::Text});
    table.columns[*frames].name = "function";
    table.cell = [cell = table.cell, frames = *frames, last](std::size_t row, std::size_t column) {
        Cell value = cell(row, column == last ? frames : column);
        const auto *list = column == frames ? std::get_if<CellList>(&value) : nullptr;
        return list && !list->empty() ? std::get<CellObject>(list->front()).front().value : value;
    };
    return table;
}

/// The chosen metric leads and sorts.
Table allocationsToShow(const Query &query, const std::optional<Query> &against, const Job &job)
{
    const std::string &metric = query.options.heapMetric;
    const Table table =
        withColumnsFirst(withAllocatingFunction(against ? compareTables(allocationsTableKind(), query, *against, job)
                                                        : makeTable(allocationsTableKind(), query, job)),
                         {metric, metric + "_a", metric + "_b", metric + "_change", "function", "total_size",
                          "alloc_count", "total_lifetime", "total_access_density", "num_migrated_cpu"});
    return table.rowCount == 0 ? table : sortedBy(table, 0, true, job);
}

/// The first context with the frames of a `frames` cell. Others with the same frames would look the same.
std::optional<std::size_t> contextWithFrames(const HeapProfile &heap, const CellList &frames)
{
    std::vector<std::array<long double, 3>> wanted;
    for (const Cell &frame : frames) {
        const auto number = [&](std::string_view name) {
            return std::ranges::find(std::get<CellObject>(frame), name, &Field::name)->value.number().value_or(0);
        };
        wanted.push_back({number("guid"), number("line_offset"), number("column")});
    }
    const auto numbersOf = [](const HeapFrame &frame) {
        return std::array<long double, 3>{static_cast<long double>(frame.guid), double(frame.lineOffset),
                                          double(frame.column)};
    };
    const auto found = std::ranges::find_if(heap.contexts, [&](const HeapContext &context) {
        return std::ranges::equal(context.frames, wanted, {}, numbersOf);
    });
    return found == heap.contexts.end() ? std::nullopt : std::optional(std::size_t(found - heap.contexts.begin()));
}

Table framesOfContext(const Trace &trace, std::size_t context)
{
    using Row = std::pair<std::string, std::string>;
    const Profile &profile = *trace.defaultProfile();
    std::vector<Row> rows;
    for (const std::uint32_t location : profile.stacks[context]) {
        for (const Frame &frame : profile.locations[location].frames) {
            const HeapFrame &detail = trace.heap->contexts[context].frames[rows.size()];
            const std::string file = std::filesystem::path(profile.files[frame.file]).filename();
            rows.emplace_back(profile.functions[frame.function].name + (detail.isInline ? " (inlined)" : ""),
                              file.empty() ? "" : fmt::format("{}:{}:{}", file, frame.line, detail.column));
        }
    }
    return TableBuilder<Row>()
        .column({"place", "Source", Unit::Text}, [](const Row &row) { return row.second; })
        .column({"function", "Frame, innermost first", Unit::Text}, [](const Row &row) { return row.first; })
        .build(std::move(rows));
}

class AllocationsPanel final : public ProfilePanel {
public:
    explicit AllocationsPanel(Session &shared) : ProfilePanel(shared)
    {
        m_metric->setToolTip(tr("What sorts this table, and weighs the functions, call tree and flame graph"));
        m_metric->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        m_table->addControl(m_metric);
        m_scatter->setTheme(shared.theme());
        auto *parts = new QSplitter;
        parts->addWidget(m_table);
        parts->addWidget(m_frames);
        parts->addWidget(m_scatter);
        parts->setSizes({4500, 1900, 3600});
        layOutAboveScope(parts);

        connect(m_metric, &QComboBox::activated, this,
                [this] { setOption(&AnalysisOptions::heapMetric, m_metric->currentData().toString().toStdString()); });
        connect(m_table, &TableView::rowSelected, this, [this](std::size_t row) { showRow(m_table->shown(), row); });
        connect(m_scatter, &ChartView::spotClicked, this, [this](std::size_t spot) {
            if (const std::shared_ptr<const Trace> trace = m_traces.front().lock())
                m_frames->setTable(framesOfContext(*trace, m_scatter->chart().spots[spot].item));
            m_scatter->markSpot(spot);
        });
        connect(&shared, &Session::themeChanged, this, [this] { m_scatter->setTheme(session().theme()); });
    }

    [[nodiscard]] std::string pictureName() const override { return "heap"; }

protected:
    void compute(const Query &query, const std::optional<Query> &against) override
    {
        if (!query.trace->heap)
            return;
        m_metric->clear();
        for (const HeapField field : query.trace->heap->schema) {
            if (const HeapFieldInfo &info = infoOf(field); !info.metricUnit.empty())
                m_metric->addItem(toQString(info.title), toQString(info.name));
        }
        m_metric->setCurrentIndex(m_metric->findData(toQString(query.options.heapMetric)));
        const Traces traces{query.trace, against && against->trace->heap ? against->trace : nullptr};
        job().start(
            [=](const Job &work) {
                return std::pair(allocationsToShow(query, against, work), heapChart({query}, work));
            },
            [this, traces](std::pair<Table, Chart> result) {
                m_traces = traces;
                m_scatter->setChart(std::move(result.second));
                m_frames->setTable({});
                if (result.first.rowCount > 0)
                    showRow(result.first, 0);
                m_table->setTable(std::move(result.first));
            });
    }

private:
    using Traces = std::array<std::weak_ptr<const Trace>, 2>;

    void showRow(const Table &table, std::size_t row)
    {
        const Cell frames = table.cell(row, table.findColumn("frames").value());
        for (const std::weak_ptr<const Trace> &side : m_traces) {
            const std::shared_ptr<const Trace> trace = side.lock();
            const auto context = trace ? contextWithFrames(*trace->heap, std::get<CellList>(frames)) : std::nullopt;
            if (!context)
                continue;
            m_frames->setTable(framesOfContext(*trace, *context));
            const std::vector<ChartSpot> &spots = m_scatter->chart().spots;
            const auto spot = std::ranges::find(spots, *context, &ChartSpot::item);
            const bool isDrawn = &side == &m_traces.front() && spot != spots.end();
            m_scatter->markSpot(isDrawn ? std::optional(std::size_t(spot - spots.begin())) : std::nullopt);
            return;
        }
    }

    TableView *m_table = new TableView;
    QComboBox *m_metric = new QComboBox;
    SideTable *m_frames = new SideTable;
    ChartView *m_scatter = new ChartView;
    /// A's and B's, as shown.
    Traces m_traces;
};

const Registered<PanelKind> allocationsPanelKind({
    .name = "allocations",
    .title = "Allocations",
    .order = 58,
    .whyUnavailable = [](const Query &query) { return allocationsTableKind().whyUnavailable(query); },
    .create = [](Session &session) -> Panel * { return new AllocationsPanel(session); },
    .group = TableGroup::Profile,
});

} // namespace
} // namespace corelane
