#pragma once

#include "core/import/format.h"
#include "core/io/cache.h"

// The cache entries of the formats whose `Trace` is kept whole, as their reader returned it.
namespace corelane {

/// Stale once any of the format's `sourceFiles` or the options that readers use differ.
[[nodiscard]] CacheKey traceKey(const Format &format, const std::filesystem::path &path, const LoadOptions &options);

/// Writes nothing for a trace that has a part which cannot be stored.
void writeCachedTrace(Cache &cache, const CacheKey &key, const Trace &trace);
[[nodiscard]] std::optional<Trace> readCachedTrace(const Cache &cache, const CacheKey &key);

/// The bytes of such an entry. Nothing for a trace that has a part which cannot be stored.
[[nodiscard]] std::optional<std::string> packTrace(const Trace &trace);
/// Nothing unless `bytes` hold a trace whose indexes and times are all in range, whatever they are.
[[nodiscard]] std::optional<Trace> unpackTrace(std::string_view bytes);

} // namespace corelane
