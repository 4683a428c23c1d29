#pragma once

#include "core/record/request.h"

#include <QWidget>

class QComboBox;
class QDoubleSpinBox;
class QFormLayout;
class QLineEdit;
class QTabWidget;

namespace corelane {

class TargetPicker;

/// What to record, for how long and where to.
class RecordForm final : public QWidget {
    Q_OBJECT

public:
    /// `defaults` supplies what the form has no field for.
    explicit RecordForm(RecordRequest defaults, QWidget *parent = nullptr);

    /// Adds a row below the form's own.
    void addRow(const QString &title, QWidget *field);
    /// Throws `UsageError`, which says what is missing.
    [[nodiscard]] RecordRequest request() const;
    /// Keeps the command, its folder and its variables for the next time.
    void remember() const;
    /// Puts in a file name that has the time in it, unless the user has chosen one.
    void suggestOutput();

Q_SIGNALS:
    void changed();
    void targetEnded(const QString &name);

private:
    [[nodiscard]] QWidget *makeCommandPage();

    RecordRequest m_defaults;
    QTabWidget *m_tabs;
    QLineEdit *m_command;
    QLineEdit *m_folder;
    QLineEdit *m_variables;
    TargetPicker *m_picker;
    QDoubleSpinBox *m_duration;
    QComboBox *m_stacks;
    QLineEdit *m_output;
    QFormLayout *m_rows;
    QString m_suggestedOutput;
};

} // namespace corelane
