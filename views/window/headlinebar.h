#pragma once

#include "core/analysis/findings/findings.h"
#include "models/document/session.h"

#include <QLabel>

namespace corelane {

/// "Were the cores busy, and if not, why?" in one line. Each finding is a link that selects its evidence.
class HeadlineBar final : public QLabel {
    Q_OBJECT

public:
    explicit HeadlineBar(Session &session, QWidget *parent = nullptr);

    [[nodiscard]] QSize sizeHint() const override { return {1, QLabel::sizeHint().height()}; }

Q_SIGNALS:
    /// The name of the tab that a link leads to.
    void panelRequested(const QString &name);

private:
    struct Answer {
        std::string headline;
        std::vector<Finding> findings;
        /// Each with the tab that explains it.
        std::vector<std::pair<std::string, std::string>> remarks;
    };

    static Answer answer(const Query &query, const std::optional<Query> &against, const Job &job);
    void refresh();
    void showAnswer();
    void follow(const QString &link);

    Session &m_session;
    Answer m_answer;
    LatestJob m_job;
};

} // namespace corelane
