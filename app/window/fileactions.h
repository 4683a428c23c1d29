#pragma once

#include "models/document/session.h"

#include <QAction>

class QMenu;

namespace corelane {

/// Whatever asks the user for a file: opening, recording, comparing, views and exports.
class FileActions final : public QObject {
    Q_OBJECT

public:
    FileActions(Session &session, QWidget &window);

    void fillMenu(QMenu &menu);
    /// Open, Record and the samples.
    [[nodiscard]] const QList<QAction *> &waysToStart() const { return m_waysToStart; }
    [[nodiscard]] QMenu *compareMenu() const { return m_compareMenu; }
    [[nodiscard]] static QStringList recentFiles();

    void exportPicture(std::string_view firstChoice);

Q_SIGNALS:
    void recentFilesChanged();
    /// The window knows which view is in front, and answers with `exportPicture`.
    void exportWanted();

private:
    void buildCompareMenu();
    /// Empty if the user cancels.
    [[nodiscard]] std::vector<std::filesystem::path> askForInput(bool isFolder);
    void open(bool isFolder);
    void record(bool compares);
    void noteRecent();
    void openView();
    void saveViewAs();
    void exportReport();

    Session &m_session;
    QWidget &m_window;
    QList<QAction *> m_waysToStart;
    QMenu *m_compareMenu;
    LatestJob m_viewJob;
};

} // namespace corelane
