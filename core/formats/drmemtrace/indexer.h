#pragma once

#include "core/base/job.h"
#include "core/formats/drmemtrace/inputindex.h"

namespace corelane::drmemtrace {

struct IndexedInputs {
    /// Those that have a header, in the order given.
    std::vector<Input> inputs;
    /// About the files that should have been inputs and are not.
    std::vector<std::string> unreadable;
    std::int64_t uniqueInstructions = 0;
    /// How many of `inputs` came from the cache, and why some other could not be put there.
    std::size_t cached = 0;
    std::string cacheFailure;
};

/// Gives each of `files` that is an input its index, from the cache or else by one pass on the pool, and caches each
/// as soon as it is done. `onPartial`, if set, gets the inputs that are done so far, from one worker at a time.
[[nodiscard]] IndexedInputs indexInputs(std::vector<Input> files, const std::filesystem::path &cacheDir,
                                        const std::function<void(const IndexedInputs &)> &onPartial, const Job &job);

} // namespace corelane::drmemtrace
