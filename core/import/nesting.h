#pragma once

#include "core/trace/slices.h"
#include "core/trace/trace.h"

namespace corelane {

/// Sets the `parent` and `depth` of slices that are in order of their begin, and returns the most ancestors that any
/// has. One that outlasts another is no child of it: it keeps its length, on a row of its own. `groups` is empty, or
/// has a number for each slice; then a parent is always of the same group.
std::size_t nestSlices(std::vector<Slice> &slices, std::span<const std::uint32_t> groups = {});

/// Gives each track its `id`, from its owner and its name.
void assignTrackIds(Slices &slices, std::span<const Thread> threads);

} // namespace corelane
