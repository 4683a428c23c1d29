#pragma once

#include "tests/support/randomschedule.h"

namespace corelane::test {

enum class FtraceDialect { Tracefs, TraceCmd, TraceCmdRaw, PerfScript };

/// One line for each event.
[[nodiscard]] std::string ftraceText(const std::vector<KernelEvent> &events,
                                     FtraceDialect dialect = FtraceDialect::Tracefs);
/// Writes a random schedule of any size as tracefs prints it.
void writeRandomFtrace(const std::filesystem::path &file, const ScheduleRecipe &recipe, bool hasWakes = true);

} // namespace corelane::test
