#pragma once

#include <filesystem>

namespace corelane {

/// A bundled recording or trace, found from the program's own place so that an install can be moved.
[[nodiscard]] std::filesystem::path bundledSample(const std::filesystem::path &name);

} // namespace corelane
