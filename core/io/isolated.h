#pragma once

#include "core/base/job.h"

#include <optional>
#include <string>

namespace corelane {

/// Passes one message, of at most `limits::recordBytes`, from the child to its parent.
using SendMessage = std::function<void(std::string_view message)>;

struct ChildFailure {
    /// The text of the `Error` that `produce` threw or a cause such as "the library that reads it crashed", to which
    /// the reader adds the file.
    std::string cause;
    bool hung = false;
};

/// Runs `produce` in a forked copy of this process, for a library that may crash or hang on a damaged file, and
/// `consume` here with each message, in order. Messages sent before a failure still arrive. `produce` must not use
/// threads, Qt or `job`, and what it prints is dropped. An exception from `consume`, or a stop, ends the child.
///
/// `bytesAtOnce` is the most input that the library may go through between two messages. The child's memory, and the
/// time after which its silence counts as a hang, are limited in proportion.
[[nodiscard]] std::optional<ChildFailure> runInChild(const std::function<void(const SendMessage &send)> &produce,
                                                     const std::function<void(std::string_view message)> &consume,
                                                     std::uint64_t bytesAtOnce, const Job &job);

} // namespace corelane
