#pragma once

#include "core/output/jsonoutput.h"

namespace corelane::chromejson {

/// Writes the query's runs and wakes as the content of `systemTraceEvents`: ftrace text, from which Perfetto makes its
/// CPU tracks and thread states. Each tid in `ids` is distinct and above 0. `shift` is added to all times.
void writeSystemTrace(JsonOutput &output, const Query &query, const std::vector<ThreadIds> &ids, Time shift);

} // namespace corelane::chromejson
