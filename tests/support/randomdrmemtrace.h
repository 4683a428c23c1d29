#pragma once

#include "tests/support/drmemtracebuilder.h"

namespace corelane::test {

/// Threads that share a few CPUs, with every kind of record. `withChunks` adds chunk footers and their repeats, and
/// changes nothing else.
[[nodiscard]] std::vector<DrInput> randomDrInputs(unsigned seed, int threads, int steps, bool withChunks = true);

/// The name of the first part in which the traces differ, or empty. Where they lie on disk plays no part.
[[nodiscard]] QString differenceBetween(const Trace &first, const Trace &second);

} // namespace corelane::test
