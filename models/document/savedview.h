#pragma once

#include "models/document/viewstate.h"

namespace corelane {

/// The version of the format that is written. Every earlier one is still read.
inline constexpr int savedViewVersion = 2;

/// Threads are stored by job, pid and tid, so the file suits any copy of the trace.
void saveView(const std::filesystem::path &file, const Trace &trace, const ViewState &view);
/// Throws `FileError` for a file that is damaged, from a newer Corelane, or about threads that the trace lacks.
[[nodiscard]] ViewState loadView(const std::filesystem::path &file, const Trace &trace);

/// The view that the trace was last left in; the default one if there is none or the trace has changed since.
/// Throws `FileError` if it was stored by a newer Corelane.
[[nodiscard]] ViewState rememberedView(const Trace &trace);
/// Stores it in the user's data folder, where that can be written and holds no newer version.
void rememberView(const Trace &trace, const ViewState &view);

} // namespace corelane
