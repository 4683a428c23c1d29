#pragma once

#include "views/panels/lastquestion.h"
#include "views/panels/panel.h"

class QAbstractButton;
class QBoxLayout;
class QComboBox;

namespace corelane {

class StatusLine;

/// A panel of call stacks. It follows the selection as well as the range, and says which in a line of its own.
class ProfilePanel : public Panel {
public:
    explicit ProfilePanel(Session &session);

protected:
    /// Starts `job()`. It is called only if the queries changed, and they can be answered.
    virtual void compute(const Query &query, const std::optional<Query> &against) = 0;
    void refresh() override;
    /// Makes the next refresh compute, though the queries stay.
    void computeAgain();

    [[nodiscard]] LatestJob &job() { return m_job; }
    /// What was last computed for.
    [[nodiscard]] Query scope() const;
    /// A panel calls one of these. Both add the choosers of event and label, the scope, the job's progress and "Locate
    /// binary".
    void layOutAboveScope(QWidget *content);
    void layOutBelowControls(std::initializer_list<QWidget *> controls, QWidget *content, QWidget *notes);

private:
    void offerChoices(const Query &query);
    void addScopeTo(QBoxLayout &row);
    [[nodiscard]] QString describeScope(const Query &query) const;
    void offerToLocate(const std::vector<std::string> &modules);

    QComboBox *m_event;
    QComboBox *m_label;
    StatusLine *m_scope;
    QAbstractButton *m_locate;
    LastQuestion m_last;
    LatestJob m_job;
    LatestJob m_inspecting;
    LatestJob m_listingLabels;
};

} // namespace corelane
