#pragma once

#include "core/trace/trace.h"

#include <QStringList>

namespace corelane::test {

/// "thread 7: parent > name [category] 10-20 key=value" for each slice, sorted. An instant has one time.
[[nodiscard]] QStringList describeSlices(const Trace &trace);
/// "source@begin > target@begin", sorted.
[[nodiscard]] QStringList describeFlows(const Trace &trace);
/// "core 0: name unit 10=1.5 20=2", in the trace's order.
[[nodiscard]] QStringList describeCounters(const Trace &trace);
/// The sum of the diagnostics with that code.
[[nodiscard]] std::int64_t diagnosed(const Trace &trace, std::string_view code);

} // namespace corelane::test
