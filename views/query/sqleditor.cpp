#include "views/query/sqleditor.h"

#include "models/base/qtext.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QFontDatabase>
#include <QStringListModel>

namespace corelane {

SqlEditor::SqlEditor(QWidget *parent)
    : QPlainTextEdit(parent), m_words(new QStringListModel(this)), m_completer(new QCompleter(m_words, this))
{
    setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    setTabChangesFocus(true);
    m_completer->setWidget(this);
    m_completer->setCaseSensitivity(Qt::CaseInsensitive);
    connect(m_completer, qOverload<const QString &>(&QCompleter::activated), this,
            [this](const QString &word) { typedWord().insertText(word); });
}

void SqlEditor::addWords(const std::vector<std::string> &words)
{
    QStringList all = m_words->stringList();
    for (const std::string &word : words)
        all << toQString(word);
    all.removeDuplicates();
    m_words->setStringList(all);
}

QTextCursor SqlEditor::typedWord() const
{
    QTextCursor cursor = textCursor();
    cursor.clearSelection();
    const auto isInName = [](QChar letter) { return letter.isLetterOrNumber() || letter == '_'; };
    while (cursor.position() > 0 && isInName(document()->characterAt(cursor.position() - 1)))
        cursor.setPosition(cursor.position() - 1, QTextCursor::KeepAnchor);
    return cursor;
}

void SqlEditor::keyPressEvent(QKeyEvent *event)
{
    const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    const bool hasControl = event->modifiers().testFlag(Qt::ControlModifier);
    if (isEnter && hasControl) {
        m_completer->popup()->hide();
        Q_EMIT submitted();
    } else if (m_completer->popup()->isVisible()
               && (isEnter || event->key() == Qt::Key_Tab || event->key() == Qt::Key_Escape)) {
        // The completer then takes it.
        event->ignore();
    } else if (hasControl && event->key() == Qt::Key_Space) {
        offerCompletions(true);
    } else {
        QPlainTextEdit::keyPressEvent(event);
        if ((!event->text().isEmpty() && !hasControl) || m_completer->popup()->isVisible())
            offerCompletions(false);
    }
}

void SqlEditor::offerCompletions(bool isAskedFor)
{
    const QString typed = typedWord().selectedText();
    m_completer->setCompletionPrefix(typed);
    // After a whole word, Enter must start a new line.
    if (!isAskedFor && (typed.size() < 2 || m_words->stringList().contains(typed, Qt::CaseInsensitive))) {
        m_completer->popup()->hide();
        return;
    }
    QRect place = cursorRect();
    place.setWidth(28 * fontMetrics().averageCharWidth());
    m_completer->complete(place);
    m_completer->popup()->setCurrentIndex(m_completer->completionModel()->index(0, 0));
}

} // namespace corelane
