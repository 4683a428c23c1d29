#pragma once

#include "core/record/recorder.h"
#include "models/base/latestjob.h"

#include <QDialog>
#include <QElapsedTimer>
#include <QTimer>

class QLabel;
class QLineEdit;

namespace corelane {

class RecordForm;

/// Records a command or a live target. It closes by itself after a recording, unless there is something to read.
class RecordDialog final : public QDialog {
    Q_OBJECT

public:
    /// `defaults` supplies what the dialog has no field for.
    explicit RecordDialog(QWidget *parent = nullptr, const RecordRequest &defaults = {});

    /// While recording, this stops, and the dialog closes once the recording is saved.
    void reject() override;

Q_SIGNALS:
    /// A finished perf.data is at `path`.
    void recorded(const QString &path);

private:
    void checkSystem(const RecordRequest &defaults);
    void start();
    void stop();
    void poll();
    void finish(const Recording &recording);
    void updateControls();
    /// Shows a message until the form is changed.
    void showFormProblem(const QString &text);
    void showMessage(const QString &text, bool isProblem = false);

    RecordForm *m_form;
    QLineEdit *m_commandLine;
    QLabel *m_messageIcon;
    QLabel *m_message;
    QPushButton *m_start;
    QPushButton *m_stop;

    LatestJob m_systemCheck;
    /// What was known to be missing before any recording.
    QString m_systemNote;
    Recorder m_recorder;
    /// Valid while recording.
    std::future<Recording> m_result;
    QTimer m_pollTimer;
    QElapsedTimer m_elapsed;
    bool m_showsFormProblem = false;
    bool m_isStopping = false;
    bool m_closesAfterStop = false;
};

} // namespace corelane
