#pragma once

#include "core/analysis/profile/functiondetail.h"
#include "core/query/query.h"
#include "models/base/latestjob.h"

#include <QWidget>

namespace corelane {

class SideTable;
class StatusLine;

/// The source of one function, with the cost of each line in the margin. It opens on the hottest line.
class SourcePane final : public QWidget {
public:
    /// Hidden until there is something to show.
    explicit SourcePane(QWidget *parent = nullptr);

    /// A splitter with `content` and then this pane.
    [[nodiscard]] QWidget *beside(QWidget *content);

    /// Shows the function's costs within `scope`, or without such a function the heaviest that has a source. Once the
    /// pane is open it stays so, since a view that changed its size at every click could not be double-clicked.
    void showFunction(const Query &scope, const Function &function);
    void showDetail(const std::string &function, const FunctionDetail &detail);

private:
    StatusLine *m_about;
    SideTable *m_lines;
    LatestJob m_job;
};

} // namespace corelane
