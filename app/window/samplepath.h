#pragma once

#include <filesystem>

namespace corelane {

/// The bundled trace, found from the program's own place so that an install can be moved.
[[nodiscard]] std::filesystem::path bundledSample();

} // namespace corelane
