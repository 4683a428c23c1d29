#include "core/analysis/records/recordlist.h"
#include "core/base/text.h"
#include "views/panels/panel.h"
#include "views/panels/tableview.h"

#include <QBoxLayout>

namespace corelane {
namespace {

constexpr std::size_t shownRecordLimit = 100'000;

Table recordsOfRun(const Query &query, std::size_t lane, std::size_t index, const Job &job)
{
    const CoreLane &core = query.schedule->cores[lane];
    const Run &run = core.runs[index];
    Table table = recordTable(query.trace, runShard(*query.schedule, lane, index), shownRecordLimit, job);
    std::string note = labelOf(core) + ", thread " + labelOf(query.trace->threads[run.thread]) + ": "
        + formatCount(core.instructions[index].count, "instruction") + ".";
    if (!table.notes.empty()) {
        std::vector<std::string> words =
            argumentsFor(Query{.trace = query.trace,
                               .choice = query.choice,
                               .range = Span{run.span.begin, std::max(run.span.end, run.span.begin + 1)},
                               .threads = std::vector{run.thread}});
        words.insert(words.begin(), {"corelane", "records", "--core", std::to_string(core.id)});
        note += " " + table.notes.front() + " For all of them: " + shellCommand(words);
    }
    table.notes = {note};
    return table;
}

/// The records of the selected run.
class RecordsPanel final : public Panel {
public:
    explicit RecordsPanel(Session &session) : Panel(session), m_view(new TableView)
    {
        auto *layout = new QVBoxLayout(this);
        layout->setContentsMargins(0, 0, 0, 0);
        layout->addWidget(m_view);
        m_view->watch(m_reading);
        connect(&session, &Session::selectionChanged, this, [this] { markStale(); });
    }

protected:
    void refresh() override
    {
        const Query &query = session().query();
        const Selection &selection = session().selection().current();
        std::string reason = whyNoCoreRecords(query);
        if (reason.empty() && !selection.isRun())
            reason = "Click a run on the timeline to see its instructions, accesses and markers.";
        if (!reason.empty()) {
            m_reading.cancel();
            m_view->setTable({.notes = {reason}});
            return;
        }
        m_reading.start(
            [query, selection](const Job &job) {
                return recordsOfRun(query, selection.track.index, selection.index, job);
            },
            [this](Table table) { m_view->setTable(std::move(table)); });
    }

private:
    TableView *m_view;
    LatestJob m_reading;
};

const Registered<PanelKind> recordsPanelKind({
    .name = "records",
    .title = "Records",
    .order = 45,
    .whyUnavailable = whyNoRecords,
    .create = [](Session &session) -> Panel * { return new RecordsPanel(session); },
});

} // namespace
} // namespace corelane
