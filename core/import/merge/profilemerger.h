#pragma once

#include "core/import/merge/renumbering.h"

namespace corelane {

/// Adds its samples to the profile that counts the same, or else adds it under a name of its own.
void addProfile(std::vector<std::shared_ptr<const Profile>> &merged, Profile profile, const std::string &input,
                const Renumbering &renumbering);

} // namespace corelane
