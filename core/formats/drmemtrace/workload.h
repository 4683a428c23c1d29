#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace corelane::drmemtrace {

/// The files at one path that the user gave.
struct Workload {
    std::filesystem::path path;
    /// Where the inputs or their window folders are.
    std::filesystem::path folder;
    /// Those that may be inputs: by window, then by name.
    std::vector<std::filesystem::path> files;

    /// Finds `modules.log` or the like.
    [[nodiscard]] std::optional<std::filesystem::path> findSideFile(std::string_view name) const;
    /// The folder to convert, if there are files that the tracer wrote and `drraw2trace` has yet to read.
    [[nodiscard]] std::optional<std::filesystem::path> rawFolder() const;
};

[[nodiscard]] Workload workloadAt(const std::filesystem::path &path);

/// The files that the tracer left with the inputs at `path`.
[[nodiscard]] std::vector<std::filesystem::path> sideFilesAt(const std::filesystem::path &path);

/// Such a file counts as damaged if it has no header, where others are passed over.
[[nodiscard]] bool isNamedLikeInput(const std::filesystem::path &file);

} // namespace corelane::drmemtrace
