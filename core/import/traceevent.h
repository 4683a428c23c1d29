#pragma once

#include "core/import/slicebuilder.h"

namespace corelane {

/// An event of Chrome's Trace Event model, which JSON, Perfetto's track events and FXT each encode in their own way.
struct TraceEvent {
    /// The letter that the JSON format has for its kind.
    char phase = 0;
    Time time = 0;
    /// Of a whole slice.
    std::optional<Time> end;
    SliceLabel label;
    /// Its thread's, or that of the track which it names.
    SliceChannel channel{};
    TargetId pid = 0;
    /// What pairs asynchronous events and flows, beside their category and name.
    std::string_view id;
    /// The id means nothing outside the process.
    bool isIdLocal = false;
    /// What an instant concerns: 't' its thread, 'p' its process, 'g' everything.
    char scope = 't';
    /// The end of a flow is in the slice around it, rather than in the next.
    bool bindsToEnclosing = false;
};

/// Whether the event makes a slice or an instant of its own, and so can have a tag.
[[nodiscard]] bool startsSlice(char phase);
/// For all but counters, samples and metadata. A phase that has no other meaning makes an instant.
void addTraceEvent(SliceBuilder &slices, const TraceEvent &event);

} // namespace corelane
