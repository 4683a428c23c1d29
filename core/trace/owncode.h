#pragma once

#include "core/trace/profile.h"

#include <optional>

namespace corelane {

/// Whether a frame belongs to the kernel, libc, a language's standard library or a threading runtime.
[[nodiscard]] bool isRuntimeFrame(const Profile &profile, const Frame &frame);

/// For each stack of a symbolized profile, the innermost frame of the user's own code. A stack without any gives its
/// innermost frame outside the kernel, and one without that nothing. With `isForWaits`, code that is known only by
/// its offset gives way to a caller that has a name, a wrapper of a lock to its caller, and the distribution's code to
/// a caller that is not.
[[nodiscard]] std::vector<std::optional<Frame>> ownFramesOf(const Profile &profile, bool isForWaits = false);

} // namespace corelane
