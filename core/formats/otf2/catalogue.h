#pragma once

#include "core/base/tickrate.h"
#include "core/formats/otf/assemble.h"
#include "core/formats/otf2/library.h"

#include <map>

namespace corelane::otf2 {

/// A message from the child, taken apart. Throws `Overrun` if it is too short.
struct Received {
    explicit Received(std::string_view message);

    Record record;
    std::string_view tail;
};

/// An archive's global definitions, whose ids may be sparse, repeated or out of order.
class Catalogue {
public:
    void define(const Received &definition);
    /// The threads, in ascending order of id, each with an empty log, and the names of everything.
    [[nodiscard]] otf::Contents contents(const std::filesystem::path &definitions) const;
    /// Adds an event of `location` to its log. False if its time is out of range.
    [[nodiscard]] bool apply(const Received &event, std::uint64_t location, otf::ThreadLog &log) const;

    [[nodiscard]] std::uint64_t eventChunkBytes() const { return m_eventChunkBytes; }
    [[nodiscard]] bool hasClock() const { return m_hasClock; }

private:
    struct Location {
        std::uint64_t name = 0;
        std::uint64_t group = 0;
    };

    struct RankGroup {
        bool isSelf = false;
        bool usesGlobalRanks = false;
        std::uint64_t paradigm = 0;
        std::vector<std::uint64_t> ranks;
    };

    struct Member {
        std::uint64_t name = 0;
        std::uint64_t unit = 0;
        bool isCumulative = false;
    };

    [[nodiscard]] std::uint64_t locationOfRank(std::uint64_t rank, std::uint64_t communicator,
                                               std::uint64_t self) const;
    void addAttribute(const Record &attribute, otf::ThreadLog &log) const;
    void count(Time time, const Received &event, otf::ThreadLog &log) const;

    std::uint64_t m_eventChunkBytes = 0;
    TickRate m_rate;
    bool m_hasClock = false;
    IdMap<std::string> m_strings;
    std::map<std::uint64_t, Location> m_locations;
    IdMap<std::uint64_t> m_groupNames;
    IdMap<std::uint64_t> m_regionNames;
    IdMap<std::string> m_regionCategories;
    IdMap<std::uint64_t> m_attributeNames;
    /// The region and the parent of each.
    IdMap<std::pair<std::uint64_t, std::uint64_t>> m_callingContexts;
    std::vector<ClockSync> m_clocks;
    /// By paradigm.
    IdMap<std::vector<std::uint64_t>> m_rankLocations;
    IdMap<RankGroup> m_rankGroups;
    IdMap<std::uint64_t> m_communicatorGroups;
    IdMap<Member> m_members;
    IdMap<std::vector<std::uint64_t>> m_classMembers;
    IdMap<std::uint64_t> m_instanceClasses;
};

} // namespace corelane::otf2
