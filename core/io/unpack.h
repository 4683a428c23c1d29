#pragma once

#include "core/base/job.h"

#include <filesystem>
#include <string>

namespace corelane {

/// Whether the first bytes of a file's content are those of xz, bzip2, zip or tar.
[[nodiscard]] bool startsLikeArchive(std::string_view head);

/// Writes the regular files of an archive into `folder`, and nowhere else. What is only compressed becomes the file
/// `folder` itself. Returns why it stopped early, or nothing. Throws `FileError` if not a byte can be unpacked.
[[nodiscard]] std::string unpackArchive(const std::filesystem::path &archive, const std::filesystem::path &folder,
                                        const Job &job);

/// Whether this is `-` or a pipe, which can be read only once.
[[nodiscard]] bool isPipedInput(const std::filesystem::path &path);
/// Copies such an input to `file`.
void savePipedInput(const std::filesystem::path &path, const std::filesystem::path &file, const Job &job);

} // namespace corelane
