#pragma once

#include "core/formats/drmemtrace/indexer.h"

namespace corelane::drmemtrace {

/// What is wrong with the inputs, or special about them.
[[nodiscard]] std::vector<std::string> warningsAbout(const IndexedInputs &indexed);

} // namespace corelane::drmemtrace
