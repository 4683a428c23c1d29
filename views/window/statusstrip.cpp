#include "views/window/statusstrip.h"

#include "models/base/qtext.h"
#include "models/document/whatifs.h"
#include "models/selection/itemdetails.h"

#include <QLabel>
#include <QProgressBar>
#include <QToolButton>

namespace corelane {

StatusStrip::StatusStrip(Session &session, QWidget *parent)
    : QStatusBar(parent), m_session(session), m_visible(new QLabel), m_progress(new QProgressBar),
      m_cancel(new QToolButton)
{
    setSizeGripEnabled(false);
    m_visible->setContentsMargins(6, 0, 6, 0);
    addWidget(m_visible);
    m_rangeChip = addChip("rangeChip", [&session] { session.setRange(std::nullopt); });
    m_threadsChip = addChip("threadsChip", [&session] { session.setThreadFilter(std::nullopt); });
    m_progress->setFixedWidth(fontMetrics().averageCharWidth() * 40);
    m_cancel->setText(tr("Cancel"));
    m_cancel->setObjectName("cancel");
    addPermanentWidget(m_progress);
    addPermanentWidget(m_cancel);
    // The bar keeps its height as chips come and go, so that the lanes above do not move.
    setMinimumHeight(m_cancel->sizeHint().height() + 5);

    connect(m_cancel, &QToolButton::clicked, &session, &Session::cancelWork);
    connect(&session, &Session::saved, this,
            [this](const QString &file) { showMessage(tr("Saved %1").arg(file), 6000); });
    connect(&session, &Session::queryChanged, this, &StatusStrip::showScope);
    connect(&session, &Session::queryChanged, this, [this] {
        if (m_session.query().threads)
            m_threadsChip->setText(
                tr("Only %1  ×").arg(toQString(describeFilter(m_session.query())).left(60).replace('&', "&&")));
    });
    connect(&session, &Session::visibleSpanChanged, this, &StatusStrip::showScope);
    connect(&session, &Session::queryChanged, this, &StatusStrip::showChanges);
    connect(&session, &Session::progressed, this, &StatusStrip::showProgress);
    connect(&session, &Session::busyChanged, this, &StatusStrip::showWhetherBusy);
    showScope();
    showWhetherBusy();
}

QToolButton *StatusStrip::addChip(const QString &name, const std::function<void()> &remove)
{
    auto *chip = new QToolButton;
    chip->setObjectName(name);
    chip->setToolTip(tr("Every table follows this filter. Click to remove it."));
    connect(chip, &QToolButton::clicked, this, remove);
    addWidget(chip);
    return chip;
}

void StatusStrip::showScope()
{
    const Query &query = m_session.query();
    const bool hasTime = query.trace && !query.extent().empty();
    m_visible->setText(hasTime ? toQString(describeSpan(query, m_session.viewport().span())) : QString());
    m_rangeChip->setVisible(query.range.has_value());
    m_threadsChip->setVisible(query.threads.has_value());
    if (query.range)
        m_rangeChip->setText(tr("Range: %1  ×").arg(toQString(describeSpan(query, *query.range))));
}

void StatusStrip::showChanges()
{
    const Query *prediction = shownPrediction(m_session);
    const std::vector<std::string> changes =
        prediction ? describeChanges(prediction->choice.whatIf) : std::vector<std::string>();
    while (m_changeChips.size() < changes.size()) {
        m_changeChips.push_back(
            addChip("changeChip", [this, index = m_changeChips.size()] { removeWhatIf(m_session, index); }));
        m_changeChips.back()->setToolTip(tr("The prediction assumes this. Click to remove it."));
    }
    for (std::size_t index = 0; index < m_changeChips.size(); ++index) {
        m_changeChips[index]->setVisible(index < changes.size());
        if (index < changes.size())
            m_changeChips[index]->setText(
                fontMetrics()
                    .elidedText(toQString(changes[index]), Qt::ElideMiddle, 50 * fontMetrics().averageCharWidth())
                    .replace('&', "&&")
                + "  ×");
    }
}

void StatusStrip::showProgress(const QString &activity, double fraction)
{
    m_progress->setRange(0, 100);
    m_progress->setValue(int(fraction * 100));
    m_progress->setFormat(activity + " %p%");
}

void StatusStrip::showWhetherBusy()
{
    const bool isBusy = m_session.isBusy();
    m_progress->setRange(0, 0);
    m_progress->setVisible(isBusy);
    m_cancel->setVisible(isBusy);
}

} // namespace corelane
