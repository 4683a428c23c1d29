#pragma once

#include "core/formats/drmemtrace/inputindex.h"

namespace corelane::drmemtrace {

/// `extents` has a list for each thread.
[[nodiscard]] std::shared_ptr<const RecordSource> recordSourceOf(const std::vector<Input> &inputs,
                                                                 std::vector<std::vector<RecordExtent>> extents);

} // namespace corelane::drmemtrace
