#pragma once

#include <QFrame>

#include <functional>

class QLabel;
class QPushButton;

namespace corelane {

/// A line above the timeline, with at most one button, that can be dismissed. It is hidden while it has no text.
class NoticeBar final : public QFrame {
    Q_OBJECT

public:
    enum class Tone { Note, Warning };

    explicit NoticeBar(Tone tone, QWidget *parent = nullptr);

    /// `text` is plain. A text that the user has dismissed stays away until another has been shown.
    void setNotice(const QString &text, const QString &buttonText = {}, std::function<void()> action = {});

protected:
    void paintEvent(QPaintEvent *event) override;

private:
    Tone m_tone;
    QLabel *m_text;
    QPushButton *m_button;
    std::function<void()> m_action;
};

} // namespace corelane
