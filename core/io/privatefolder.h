#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace corelane {

inline constexpr auto privateFileMode = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;

/// Makes the folder for its owner alone, unless it exists.
std::error_code makePrivateFolder(const std::filesystem::path &folder);

/// Keeps others from the files in `folder` that have one of these endings, and from the folder unless it also holds
/// something else, as /tmp does.
void restrictToOwner(const std::filesystem::path &folder, std::initializer_list<std::string_view> endings);

} // namespace corelane
