#pragma once

#include "core/io/attachments.h"
#include "core/symbols/addresshistory.h"
#include "core/trace/trace.h"

namespace corelane::perf {

/// Gives the trace the waits and the readings of the machine that `corelane record` attached, and its schedule the
/// hand-overs that they show. A damaged log is read as far as it can be.
void addLoggedWaits(Trace &trace, Attachments &attachments, const AddressHistory &addresses,
                    const std::filesystem::path &file, const Job &job);

} // namespace corelane::perf
