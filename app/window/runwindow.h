#pragma once

#include "core/import/format.h"
#include "core/query/choice.h"

namespace corelane {

struct WindowStart {
    std::vector<std::filesystem::path> paths;
    LoadOptions load;
    unsigned workers = 0;
    /// Each of these that is set replaces its part of the view that the trace was last left in.
    std::optional<ScheduleChoice> choice;
    std::filesystem::path viewFile;
    std::function<std::vector<ThreadIndex>(const Trace &)> chooseThreads;
};

/// Runs the window until it is closed. Throws `Error` if there is no display.
void runWindow(const WindowStart &start);

} // namespace corelane
