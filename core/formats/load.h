#pragma once

#include "core/formats/format.h"

namespace corelane {

/// Finds the format from the content and reads it. Throws `Error` if nothing can be read.
[[nodiscard]] std::shared_ptr<const Trace> loadTrace(const std::vector<std::filesystem::path> &paths,
                                                     const LoadOptions &options, const Job &job);

} // namespace corelane
