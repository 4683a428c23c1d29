#pragma once

#include "core/io/attachments.h"

// The traces that the phase library wrote during a recording travel in it, each as one attachment.
namespace corelane {

/// The library adds the path of each trace's events, and a NUL, to the file that this variable names.
inline constexpr std::string_view phaseListVariable = "PPAMLTRACER_LIST";

/// Attaches each trace in the file `list` that has events. Throws `FileError` if the recording cannot be written.
void attachPhaseTraces(const std::filesystem::path &recording, const std::filesystem::path &list);

/// Writes each attached trace into a temporary folder, and calls `read` with its master file there.
void readPhaseTraces(Attachments &attachments, const std::function<void(const std::filesystem::path &master)> &read,
                     const Job &job);

} // namespace corelane
