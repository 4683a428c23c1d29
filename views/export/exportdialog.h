#pragma once

#include "models/document/session.h"
#include "views/export/picture.h"

#include <QDialog>
#include <QTimer>

class QComboBox;
class QLabel;
class QPlainTextEdit;
class QSpinBox;

namespace corelane {

/// Chooses a view and its size, previews it, and shows the command that gives the same picture.
class ExportDialog final : public QDialog {
    Q_OBJECT

public:
    ExportDialog(Session &session, std::string_view firstChoice, QWidget *parent = nullptr);

protected:
    void resizeEvent(QResizeEvent *event) override;

private:
    [[nodiscard]] PictureRequest request() const;
    [[nodiscard]] const PictureKind &kind() const;
    [[nodiscard]] QString suggestedName() const;
    void prepare();
    void showPreview();
    void save();
    void setSaving(bool isSaving);

    Session &m_session;
    QComboBox *m_view;
    QComboBox *m_format;
    QComboBox *m_theme;
    QSpinBox *m_width;
    QSpinBox *m_height;
    QLabel *m_preview;
    QPlainTextEdit *m_command;
    QPushButton *m_save = nullptr;
    std::shared_ptr<const Picture> m_picture;
    LatestJob m_job;
    LatestJob m_previewing;
    /// A paint cannot be stopped, so a resize waits for the drag to pause.
    QTimer m_previewDelay;
};

/// The session's query, comparison and timeline, in the light theme.
[[nodiscard]] PictureRequest pictureRequestOf(Session &session);

} // namespace corelane
