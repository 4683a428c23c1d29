#pragma once

#include "core/formats/chromejson/batch.h"
#include "core/formats/chromejson/window.h"

namespace corelane::chromejson {

/// Reads the array whose `[` was just passed, parsing stretches of it on the pool. `apply` gets them in order, one at a
/// time. False if the text ends between two elements instead of with `]`. Throws `SyntaxError` at any other fault.
bool readEventArray(Window &window, const std::function<void(const Batch &)> &apply, const Job &job);

} // namespace corelane::chromejson
