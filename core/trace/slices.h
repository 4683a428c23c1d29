#pragma once

#include "core/trace/span.h"

#include <string>
#include <vector>

namespace corelane {

/// A named phase, region or call.
struct Slice {
    Span span;
    /// An index in `Slices::names`.
    std::uint32_t name = 0;
    /// The row that it is drawn in, from 0. The slices of one row never overlap.
    std::uint32_t depth = 0;

    bool operator==(const Slice &) const = default;
};

struct SliceTrack {
    /// `noThread` for a track that belongs to none, which then has a `name`.
    ThreadIndex thread = noThread;
    std::string name;
    /// In the order in which they were opened, so a parent precedes its children. They nest, except in OTF, where
    /// they may overlap. Self time belongs to the open slice that comes last here.
    std::vector<Slice> slices;

    bool operator==(const SliceTrack &) const = default;
};

struct CounterPoint {
    Time time = 0;
    double value = 0;

    bool operator==(const CounterPoint &) const = default;
};

struct CounterTrack {
    ThreadIndex thread = noThread;
    std::string name;
    std::string unit;
    /// In time order. A value holds until the next.
    std::vector<CounterPoint> points;

    bool operator==(const CounterTrack &) const = default;
};

struct Message {
    Time sent = 0;
    Time received = 0;
    ThreadIndex sender = noThread;
    ThreadIndex receiver = noThread;
    std::uint64_t bytes = 0;

    bool operator==(const Message &) const = default;
};

/// What a program said about itself, in nanoseconds on the trace's own clock.
struct Slices {
    /// Distinct.
    std::vector<std::string> names;
    /// At most one for a thread.
    std::vector<SliceTrack> tracks;
    std::vector<CounterTrack> counters;
    /// In order of sending.
    std::vector<Message> messages;

    bool operator==(const Slices &) const = default;
};

} // namespace corelane
