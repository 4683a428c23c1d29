#pragma once

#include "core/formats/perfetto/sequence.h"
#include "core/import/argumentwriter.h"
#include "core/import/kernelevent.h"

namespace corelane::perfetto {

/// Turns the messages of kernel events into their names and argument sets.
class KernelFields {
public:
    /// For an event of the kind `Other` as `decodeBundle` leaves it. What it then refers to lasts until the next call.
    /// Throws `protozero::exception`.
    void convert(KernelEvent &event, const IncrementalState &state);

private:
    void convertGeneric(KernelEvent &event);

    ArgumentWriter m_writer;
    std::string m_name;
};

} // namespace corelane::perfetto
