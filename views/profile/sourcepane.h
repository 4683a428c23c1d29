#pragma once

#include "core/query/query.h"
#include "core/query/table.h"
#include "models/base/latestjob.h"

#include <QWidget>

namespace corelane {

class SideTable;
class StatusLine;

/// The source of one function, with the cost of each line in the margin.
class SourcePane final : public QWidget {
    Q_OBJECT

public:
    explicit SourcePane(QWidget *parent = nullptr);

    /// Whether the trace's stacks can have source lines.
    [[nodiscard]] static bool appliesTo(const Query &query);

    /// Shows the function's costs within `scope`, at `place` or else at its hottest line. If there is no such function,
    /// it shows the heaviest that has a source.
    void showFunction(const Query &scope, const std::string &function, const SourceLine &place);

Q_SIGNALS:
    /// `hasLines` says whether the function that was asked for has any.
    void shown(bool hasLines);

private:
    StatusLine *m_about;
    SideTable *m_lines;
    LatestJob m_job;
};

} // namespace corelane
