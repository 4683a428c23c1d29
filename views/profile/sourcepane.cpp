#include "views/profile/sourcepane.h"

#include "core/analysis/profile/queryprofile.h"
#include "models/base/qtext.h"
#include "models/tables/tablecolumns.h"
#include "views/panels/statusline.h"
#include "views/profile/sidetable.h"

#include <QFontDatabase>
#include <QSplitter>
#include <QVBoxLayout>

namespace corelane {

SourcePane::SourcePane(QWidget *parent) : QWidget(parent), m_about(new StatusLine), m_lines(new SideTable)
{
    setObjectName("source");
    m_about->setForegroundRole(QPalette::WindowText);
    m_about->watch(m_job);
    m_lines->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 4, 0, 0);
    layout->setSpacing(4);
    layout->addWidget(m_about);
    layout->addWidget(m_lines, 1);
    hide();
}

QWidget *SourcePane::beside(QWidget *content)
{
    auto *splitter = new QSplitter;
    splitter->addWidget(content);
    splitter->addWidget(this);
    splitter->setCollapsible(0, false);
    splitter->setSizes({6000, 4000});
    return splitter;
}

void SourcePane::showFunction(const Query &scope, const Function &function)
{
    if (!scope.trace || !whyNoProfile(scope).empty())
        return;
    const auto work = [scope, function, isOpen = !isHidden()](const Job &job) {
        const std::shared_ptr<const Profile> profile = profileOf(scope, job);
        FunctionDetail detail = functionDetail(*profile, function, scope.trace->paths, job);
        if (detail.occurs && (isOpen || detail.lines.rowCount > 0))
            return std::pair(function.name, std::move(detail));
        const std::optional<Function> heaviest = heaviestWithSource(*profile, scope.trace->paths, job);
        return heaviest ? std::pair(heaviest->name, functionDetail(*profile, *heaviest, scope.trace->paths, job))
                        : std::pair(std::string(), FunctionDetail());
    };
    m_job.start(work,
                [this](const std::pair<std::string, FunctionDetail> &found) { showDetail(found.first, found.second); });
}

void SourcePane::showDetail(const std::string &function, const FunctionDetail &detail)
{
    const QString name =
        fontMetrics().elidedText(toQString(function), Qt::ElideRight, 40 * fontMetrics().averageCharWidth());
    const QString cut = detail.lines.rowCount > TableModel::pageRows
        ? tr(" (%1 of its lines)").arg(toQString(formatCount(TableModel::pageRows)))
        : QString();
    m_about->setLine(detail.occurs ? name + "  ·  " + toQString(detail.aboutSource) + cut
                                   : tr("Select a function to see its source."));
    m_lines->setTable(withOnlyColumns(detail.lines, {"self_share", "total_share", "line", "source"}),
                      detail.hottestRow);
    if (detail.lines.rowCount > 0)
        show();
}

} // namespace corelane
