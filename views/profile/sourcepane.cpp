#include "views/profile/sourcepane.h"

#include "core/analysis/profile/functiondetail.h"
#include "core/analysis/profile/queryprofile.h"
#include "models/base/qtext.h"
#include "models/tables/tablecolumns.h"
#include "views/panels/statusline.h"
#include "views/profile/sidetable.h"

#include <QFontDatabase>
#include <QVBoxLayout>

namespace corelane {

SourcePane::SourcePane(QWidget *parent) : QWidget(parent), m_about(new StatusLine), m_lines(new SideTable)
{
    setObjectName("source");
    m_about->setForegroundRole(QPalette::WindowText);
    m_about->watch(m_job);
    m_lines->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    connect(&m_lines->rows(), &TableModel::arranged, this, [this] { m_lines->markCentralRow(); });
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(2, 2, 0, 0);
    layout->setSpacing(4);
    layout->addWidget(m_about);
    layout->addWidget(m_lines, 1);
}

bool SourcePane::appliesTo(const Query &query)
{
    const Profile *profile = query.trace->defaultProfile();
    return query.trace->instructionProfiler || (profile && profile->files.size() > 1);
}

void SourcePane::showFunction(const Query &scope, const std::string &function, const SourceLine &place)
{
    struct Found {
        std::string function;
        FunctionDetail detail;
    };
    const auto find = [=](const Job &job) {
        const std::vector<std::filesystem::path> &inputs = scope.trace->paths;
        const std::shared_ptr<const Profile> profile = profileOf(scope, job);
        Found asked{function, functionDetail(*profile, {function}, inputs, job, place)};
        if (asked.detail.occurs || asked.detail.lines.rowCount > 0)
            return asked;
        const std::optional<Function> heaviest = heaviestWithSource(*profile, inputs, job);
        return heaviest ? Found{heaviest->name, functionDetail(*profile, *heaviest, inputs, job)} : Found();
    };
    m_job.start(find, [this, function](const Found &found) {
        const QString name =
            fontMetrics().elidedText(toQString(found.function), Qt::ElideRight, 40 * fontMetrics().averageCharWidth());
        const Table &lines = found.detail.lines;
        m_about->setLine(name.isEmpty() ? tr("Select a function to see its source.")
                                        : name + "  ·  " + toQString(found.detail.aboutSource));
        m_lines->setTable(withOnlyColumns(lines, {"self_share", "total_share", "line", "source"}),
                          found.detail.hottestRow);
        Q_EMIT shown(found.function == function && lines.rowCount > 0);
    });
}

} // namespace corelane
