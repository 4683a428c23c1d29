#pragma once

#include "core/base/job.h"
#include "core/base/registry.h"

#include <optional>
#include <string>

namespace corelane {

/// Passes one message, of at most `limits::recordBytes`, from the child to its parent.
using SendMessage = std::function<void(std::string_view message)>;

/// Work for a library that a damaged file can crash, hang or take over. It runs in a process that shares no memory
/// with ours and can read files, but write none, open no socket and start no program or thread.
struct IsolatedTask {
    std::string_view name;
    /// Paths in `request` must be absolute. What it prints is dropped.
    void (*run)(std::string_view request, const SendMessage &send) = nullptr;
    int order = 0;
};

struct ChildFailure {
    /// The text of the `Error` that the task threw or a cause such as "the library that reads it crashed", to which
    /// the reader adds the file.
    std::string cause;
    bool hung = false;
};

/// Runs the registered `task` in a child, and `consume` here with each message, in order. Messages sent before a
/// failure still arrive, and none can be trusted. An exception from `consume`, or a stop, ends the child.
///
/// `bytesAtOnce` is the most input that the library may go through between two messages. The child's memory, and the
/// time after which its silence counts as a hang, are limited in proportion.
[[nodiscard]] std::optional<ChildFailure> runInChild(std::string_view task, std::string_view request,
                                                     const std::function<void(std::string_view message)> &consume,
                                                     std::uint64_t bytesAtOnce, const Job &job);

/// Starts what children are forked from, so that it is ready by the time that the first is needed.
void prepareForChildren();

/// Every `main` starts with this. The children are forked from a second start of the program, where it never returns.
void serveChildrenIfAsked(int argc, char **argv);

} // namespace corelane
