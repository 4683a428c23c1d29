#pragma once

#include "models/base/latestjob.h"

#include <QLabel>

namespace corelane {

/// One line of plain text, elided to fit and whole in its tooltip. A watched job's progress or failure replaces it.
class StatusLine final : public QLabel {
public:
    explicit StatusLine(QWidget *parent = nullptr);

    void setLine(const QString &text);
    /// Hides the line if there are none.
    void setNotes(const std::vector<std::string> &notes);
    void watch(const LatestJob &job);
    /// Leaves failures to the caller.
    void watchProgress(const LatestJob &job);

protected:
    void resizeEvent(QResizeEvent *event) override;

private:
    void setJobState(const QString &state);
    void showLine();

    QString m_line;
    QString m_jobState;
    int m_runningJobs = 0;
};

} // namespace corelane
