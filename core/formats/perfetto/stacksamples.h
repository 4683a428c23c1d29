#pragma once

#include "core/base/job.h"
#include "core/formats/perfetto/sequence.h"
#include "core/symbols/profilebuilder.h"

namespace corelane::perfetto {

/// Makes a profile for each event from `PerfSample` packets. Its functions throw `protozero::exception` for a message
/// that does not parse.
class StackSamples {
public:
    /// `callstack` is an id in the sequence's interned data. False if it has none such.
    bool add(Time time, ThreadIndex thread, std::uint64_t callstack, IncrementalState &state);
    /// A `ModuleSymbols` message, which `traceconv symbolize` appends to a trace.
    void addSymbols(std::string_view message);

    [[nodiscard]] std::vector<Profile> finish(const Job &job);

private:
    struct Event {
        Profile heading;
        std::vector<Sample> samples;
    };

    std::uint32_t locationOf(std::string_view frame, const IncrementalState &state);

    /// Holds the stacks of all events.
    ProfileBuilder m_stacks;
    std::vector<Event> m_events;
    /// By the path of their module and an address in it.
    std::map<std::pair<std::string, std::uint64_t>, std::vector<Frame>> m_symbols;
};

} // namespace corelane::perfetto
