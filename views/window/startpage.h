#pragma once

#include "models/document/session.h"

#include <QWidget>

class QLabel;
class QVBoxLayout;

namespace corelane {

/// What the window shows without a trace: how to get one, and why the last could not be read.
class StartPage final : public QWidget {
    Q_OBJECT

public:
    /// Each of `actions` becomes a button.
    StartPage(Session &session, const QList<QAction *> &actions, QWidget *parent = nullptr);

    void setRecentFiles(const QStringList &files);

Q_SIGNALS:
    void recentChosen(const QString &file);

protected:
    void paintEvent(QPaintEvent *event) override;

private:
    void showStatus();

    Session &m_session;
    QLabel *m_title;
    QLabel *m_message;
    QWidget *m_choices;
    QLabel *m_recent;
    QStringList m_recentFiles;
};

} // namespace corelane
