#include "core/analysis/records/shard.h"
#include "models/base/qtext.h"
#include "views/panels/tablepanel.h"
#include "views/panels/tableview.h"

#include <QComboBox>

namespace corelane {
namespace {

/// The `caches` table, with the cache's shape beside it.
class CachesPanel final : public TablePanel {
public:
    explicit CachesPanel(Session &session) : TablePanel(session, *Registered<TableKind>::find("caches"))
    {
        // Every size holds a whole number of sets, whichever ways and line are chosen.
        addChoice("Cache size", &AnalysisOptions::cacheBytes, {4 << 10, 8 << 20}, formatBytes);
        addChoice("Ways", &AnalysisOptions::cacheWays, {1, 16},
                  [](std::int64_t ways) { return formatCount(ways, "way"); });
        addChoice("Line size", &AnalysisOptions::cacheLineBytes, {16, 256},
                  [](std::int64_t bytes) { return std::to_string(bytes) + "-byte lines"; });
    }

private:
    /// Offers the powers of two within `bounds`.
    void addChoice(const char *name, std::int64_t AnalysisOptions::*member, std::pair<qint64, qint64> bounds,
                   std::string (*describeValue)(std::int64_t))
    {
        auto *box = new QComboBox;
        box->setObjectName(name);
        box->setAccessibleName(tr(name));
        box->setToolTip(tr(name));
        for (qint64 value = bounds.first; value <= bounds.second; value *= 2)
            box->addItem(toQString(describeValue(value)), value);
        const auto follow = [this, box, member] {
            box->setCurrentIndex(box->findData(qint64(session().query().options.*member)));
        };
        follow();
        connect(&session(), &Session::queryChanged, box, follow);
        connect(box, &QComboBox::activated, this,
                [this, box, member] { setOption(member, std::int64_t(box->currentData().toLongLong())); });
        view().addControl(box);
    }
};

const Registered<PanelKind> cachesPanelKind({
    .name = "caches",
    .title = "Caches",
    .order = 72,
    .whyUnavailable = whyNoRecords,
    .create = [](Session &session) -> Panel * { return new CachesPanel(session); },
});

} // namespace
} // namespace corelane
