#pragma once

#include "models/document/session.h"

#include <QLabel>

namespace corelane {

/// "Were the cores busy, and if not, why?" in one line of links: the findings or, of a whole system, its busiest
/// processes. A comparison has the change in length, and then a line for each side.
class HeadlineBar final : public QLabel {
    Q_OBJECT

public:
    struct Part {
        enum class Style : std::uint8_t { Headline, Link, Remark, NewLine };

        Style style = Style::Link;
        std::string text;
        std::string tooltip;
        /// Where a click leads: to a panel, or else to the evidence. Evidence without a span is predicted if it has a
        /// change, and else becomes the filter.
        std::string panel;
        Evidence evidence;
        /// The evidence's span becomes the range.
        bool setsRange = false;
        /// It is left out if the line would not fit.
        bool isOptional = false;
    };

    explicit HeadlineBar(Session &session, QWidget *parent = nullptr);

    [[nodiscard]] QSize sizeHint() const override { return {1, QLabel::sizeHint().height()}; }

Q_SIGNALS:
    /// The name of the tab that a link leads to.
    void panelRequested(const QString &name);

protected:
    void resizeEvent(QResizeEvent *event) override;

private:
    /// Without the optional parts from that index on.
    [[nodiscard]] QString html(std::size_t optionalEnd) const;
    void refresh();
    void showParts();
    void follow(const QString &link);

    Session &m_session;
    std::vector<Part> m_parts;
    LatestJob m_job;
};

} // namespace corelane
