#pragma once

#include "core/formats/perfetto/eventschema.h"
#include "core/formats/perfetto/sequence.h"
#include "core/import/argumentwriter.h"

namespace corelane::perfetto {

/// Writes the debug annotations, typed arguments, log message and source location in the bytes of a track event. Throws
/// `protozero::exception`.
void writeArguments(std::string_view trackEvent, const IncrementalState &state, EventSchema &schema,
                    ArgumentWriter &writer);

} // namespace corelane::perfetto
