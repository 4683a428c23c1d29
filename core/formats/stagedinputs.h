#pragma once

#include "core/import/format.h"

// Readers seek in their inputs and open them more than once, so pipes and archives are first unpacked into a temporary
// folder.
namespace corelane {

[[nodiscard]] bool needsStaging(const std::filesystem::path &path);

/// `loadTrace` for paths of which some need that.
[[nodiscard]] std::shared_ptr<const Trace> loadStaged(const std::vector<std::filesystem::path> &paths,
                                                      LoadOptions options, const Job &job);

} // namespace corelane
