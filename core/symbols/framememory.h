#pragma once

#include "core/symbols/dwarfframes.h"

namespace corelane {

using ResolveAddresses = std::function<std::vector<SourceFrames>(std::span<const std::uint64_t> addresses)>;

/// The frames of the ascending addresses. `resolve` gets only those that it was not asked for lately under the same
/// `key`, which must name all that its answers depend on. So another range of a trace costs no second walk of DWARF.
[[nodiscard]] std::vector<SourceFrames>
rememberedFrames(const std::string &key, std::span<const std::uint64_t> addresses, const ResolveAddresses &resolve);

} // namespace corelane
