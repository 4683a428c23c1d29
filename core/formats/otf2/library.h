#pragma once

#include "core/io/isolated.h"

#include <array>
#include <filesystem>
#include <span>

// The calls into the OTF2 library. They run in a child process, and only pass on what they read.
namespace corelane::otf2 {

/// What the `values` of a record are, and after a semicolon the bytes that follow it in its message.
enum class Kind : std::uint64_t {
    /// The size of an events file's chunks.
    Archive,
    /// Ticks a second, offset, the date of that in nanoseconds.
    Clock,
    /// Id; text.
    String,
    /// Id, name, location group.
    Location,
    /// Id, name.
    LocationGroup,
    AttributeName,
    /// Id, name; paradigm.
    Region,
    /// Id, region, parent.
    CallingContext,
    /// Id, paradigm; a location for each rank.
    RankLocations,
    /// Id, paradigm, whether events use the paradigm's own ranks; such a rank for each of the group's.
    RankGroup,
    /// Id.
    SelfGroup,
    /// Id, group.
    Communicator,
    /// Id, name, unit, whether it is cumulative.
    MetricMember,
    /// Id; members.
    MetricClass,
    /// Id, class.
    MetricInstance,

    /// Time, region.
    Enter,
    Leave,
    /// Time, the other side's rank, communicator, tag, bytes.
    Send,
    Receive,
    /// Time, class or instance; a double for each member.
    Metric,
    /// Time, calling context.
    Sample,
    /// Id, an `AttributeType`, bits. It belongs to the event after it.
    Attribute,
    /// Time, the size of its name; name, fields as in `ArgumentSets`.
    OtherEvent,
    /// Whether all of the location was read.
    LocationEnd,
};

enum class AttributeType : std::uint8_t { Unsigned, Signed, Double, String };

struct Record {
    Kind kind = Kind::OtherEvent;
    std::array<std::uint64_t, 5> values{};
};

struct LocationRequest {
    std::uint64_t id = 0;
    bool hasDefinitions = false;
    /// No file holds more events than bytes. On some damage the library would go round for ever.
    std::uint64_t eventLimit = 0;
};

/// Both throw `Error` with the library's own cause if the archive cannot be opened.
void sendDefinitions(const std::filesystem::path &anchor, const SendMessage &send);
/// Each location's events, and then its `LocationEnd`.
void sendEvents(const std::filesystem::path &anchor, std::span<const LocationRequest> locations,
                const SendMessage &send);

} // namespace corelane::otf2
