#pragma once

#include "core/import/format.h"

namespace corelane {

/// Finds the format from the content. Throws a `FileError` that says why if there is none.
[[nodiscard]] const Format &detectFormat(const std::filesystem::path &path);

} // namespace corelane
