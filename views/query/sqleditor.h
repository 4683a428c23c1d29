#pragma once

#include <QPlainTextEdit>

class QCompleter;
class QStringListModel;

namespace corelane {

/// A text field that completes names as they are typed.
class SqlEditor final : public QPlainTextEdit {
    Q_OBJECT

public:
    explicit SqlEditor(QWidget *parent = nullptr);

    void addWords(const std::vector<std::string> &words);

Q_SIGNALS:
    /// Ctrl+Enter was pressed.
    void submitted();

protected:
    void keyPressEvent(QKeyEvent *event) override;

private:
    /// Selects the part of a name that stands before the caret.
    [[nodiscard]] QTextCursor typedWord() const;
    void offerCompletions(bool isAskedFor);

    QStringListModel *m_words;
    QCompleter *m_completer;
};

} // namespace corelane
