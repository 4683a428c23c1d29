#pragma once

#include <cstdint>
#include <filesystem>

namespace corelane {

/// Differs once a file was changed or replaced. All zero for one that does not exist.
struct FileStamp {
    std::uint64_t bytes = 0;
    /// Both in nanoseconds. No program can set the second back.
    std::uint64_t modified = 0;
    std::uint64_t statusChanged = 0;

    bool operator==(const FileStamp &) const = default;
};

[[nodiscard]] FileStamp stampOf(const std::filesystem::path &file);

} // namespace corelane
