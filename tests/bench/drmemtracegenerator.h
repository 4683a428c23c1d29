#pragma once

#include <cstdint>
#include <filesystem>

namespace corelane::bench {

struct TraceSize {
    int threads = 16;
    /// In all threads together, roughly.
    std::int64_t instructions = 32'000'000;
    int cpus = 4;
};

/// Writes a zipped drmemtrace of threads of uneven length, which run loops and calls, wait on futexes and move between
/// CPUs. It takes about a byte an instruction, and much less time than reading it.
void generateDrmemtrace(const std::filesystem::path &folder, TraceSize size);

} // namespace corelane::bench
