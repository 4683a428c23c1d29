#include "views/window/findbox.h"

#include "models/base/qtext.h"
#include "models/selection/find.h"

#include <QAction>
#include <QHBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>

namespace corelane {

FindBox::FindBox(Session &session, QWidget *parent)
    : QWidget(parent), m_session(session), m_text(new QLineEdit), m_count(new QLabel)
{
    m_text->setObjectName("find");
    m_text->setPlaceholderText(tr("Find a thread, slice or argument"));
    m_text->setClearButtonEnabled(true);
    m_text->setFixedWidth(fontMetrics().averageCharWidth() * 34);
    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins(8, 0, 4, 0);
    layout->addWidget(m_text);
    layout->addWidget(m_count);
    setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);

    QAction *back = m_text->addAction(QString());
    back->setShortcuts({Qt::SHIFT | Qt::Key_Return, Qt::SHIFT | Qt::Key_Enter});
    back->setShortcutContext(Qt::WidgetShortcut);
    connect(back, &QAction::triggered, this, [this] { step(Direction::Backward); });
    connect(m_text, &QLineEdit::returnPressed, this, [this] { step(Direction::Forward); });
    m_text->installEventFilter(this);
    const auto forget = [this] {
        m_job.cancel();
        m_count->clear();
    };
    connect(m_text, &QLineEdit::textChanged, this, forget);
    connect(&session, &Session::dataChanged, this, forget);
}

/// Esc leaves the box and keeps the hit, so that the keys which step from it work. Elsewhere it would select nothing.
bool FindBox::eventFilter(QObject * /*target*/, QEvent *event)
{
    if ((event->type() != QEvent::ShortcutOverride && event->type() != QEvent::KeyPress)
        || static_cast<QKeyEvent *>(event)->key() != Qt::Key_Escape)
        return false;
    event->accept();
    if (event->type() == QEvent::KeyPress)
        Q_EMIT finished();
    return true;
}

void FindBox::begin()
{
    m_text->setFocus();
    m_text->selectAll();
}

void FindBox::step(Direction direction)
{
    const QString text = m_text->text().trimmed();
    if (text.isEmpty() || !m_session.query().trace)
        return;
    const auto find = [query = m_session.query(), text, from = m_session.selection().current(),
                       direction](const Job &job) { return findNext(query, text, from, direction, job); };
    m_job.start(find, [this](const FindResult &result) {
        if (!result.hit) {
            m_count->setText(tr("Not found"));
            return;
        }
        m_count->setText(
            toQString(formatCount(std::int64_t(result.position)) + " of " + formatCount(std::int64_t(result.count))));
        m_session.selection().goTo(*result.hit);
    });
}

} // namespace corelane
