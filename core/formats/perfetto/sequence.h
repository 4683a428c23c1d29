#pragma once

#include "core/base/idmap.h"
#include "core/formats/perfetto/packet.h"

#include <map>

namespace corelane::perfetto {

/// What a sequence's packets leave for its later ones, until it is cleared.
struct IncrementalState {
    Defaults defaults;
    std::map<Interned, IdMap<std::string>> texts;
    /// The running values of incremental counters, by track.
    IdMap<double> counterSums;
    /// The profile's numbers for the frames and call stacks that samples have used.
    IdMap<std::uint32_t> locations;
    IdMap<std::uint32_t> stacks;

    /// Empty if there is none.
    [[nodiscard]] std::string_view text(Interned kind, std::uint64_t id) const
    {
        const auto table = texts.find(kind);
        return table != texts.end() && table->second.contains(id) ? std::string_view(table->second.at(id)) : "";
    }
};

struct Sequence {
    /// It was cleared, and nothing was dropped since.
    bool isIntact = false;
    IncrementalState state;
    /// The track of the thread that it last described.
    std::uint64_t threadTrack = 0;
};

} // namespace corelane::perfetto
