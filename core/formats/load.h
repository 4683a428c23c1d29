#pragma once

#include "core/import/format.h"

namespace corelane {

/// Finds the format from the content and reads it. Several inputs are merged onto one timeline. Throws `Error` if
/// nothing can be read.
[[nodiscard]] std::shared_ptr<const Trace> loadTrace(const std::vector<std::filesystem::path> &paths,
                                                     const LoadOptions &options, const Job &job);

/// The correction that `options` give the clock of this input, or 0.
[[nodiscard]] Time shiftOf(const std::filesystem::path &path, const LoadOptions &options);

/// Share `number` of `count`, from 1.
struct Shard {
    std::size_t number = 1;
    std::size_t count = 1;
};

struct IndexReport {
    /// How many inputs were read, and how many were in the cache already.
    std::size_t indexed = 0;
    std::size_t cached = 0;
    std::vector<std::string> warnings;
};

/// Fills the cache for a later `loadTrace`. Throws `Error` if nothing can be read, or the cache cannot be written.
[[nodiscard]] IndexReport indexTrace(const std::vector<std::filesystem::path> &paths, Shard shard,
                                     const LoadOptions &options, const Job &job);

} // namespace corelane
