#pragma once

#include "core/import/format.h"
#include "models/base/latestjob.h"
#include "models/document/viewstate.h"

namespace corelane {

class Session;

/// Reads the session's trace, and remembers the view that it was left in.
class Document {
public:
    enum class Status { Empty, Loading, Ready, Failed };
    using ViewAdjustment = std::function<void(const Trace &, ViewState &)>;

    explicit Document(Session &session);

    /// Opens the trace in the view that it was last left in. `adjust` may then change that, on the loading thread.
    void open(const std::vector<std::filesystem::path> &paths, ViewAdjustment adjust = {});
    /// Shows a trace that is in memory already.
    void setTrace(std::shared_ptr<const Trace> trace);
    /// Reads the trace again with one more `--binary`, keeping the view.
    void addBinary(const std::filesystem::path &binary);
    void cancel();
    /// Stores the view, off this thread, for the next time that the trace is opened.
    void rememberView() const;

    void setLoadOptions(LoadOptions options) { m_loadOptions = std::move(options); }
    [[nodiscard]] const LoadOptions &loadOptions() const { return m_loadOptions; }
    [[nodiscard]] Status status() const { return m_status; }
    /// Why the status is `Failed`.
    [[nodiscard]] const QString &failure() const { return m_failure; }

private:
    void setStatus(Status status);
    void load(const std::vector<std::filesystem::path> &paths, ViewAdjustment adjust);
    void showPartialTrace(std::shared_ptr<const Trace> trace);

    Session &m_session;
    LoadOptions m_loadOptions;
    Status m_status = Status::Empty;
    /// While `Loading`: the trace on screen is whole, and stays until its replacement is.
    bool m_isReloading = false;
    QString m_failure;
    LatestJob m_loading;
};

} // namespace corelane
