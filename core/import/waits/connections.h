#pragma once

#include "core/import/waits/loggedcall.h"

#include <unordered_map>

namespace corelane {

/// By the inode of a local socket, that of its other end. The log does not say, so two sockets are taken as connected
/// if each read exactly the bytes that the other wrote, and none before they were written.
[[nodiscard]] std::unordered_map<std::uint64_t, std::uint64_t> connectedSockets(std::span<const LoggedCall> calls);

} // namespace corelane
