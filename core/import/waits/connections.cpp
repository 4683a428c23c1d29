#include "core/import/waits/connections.h"

#include <list>
#include <map>

namespace corelane {
namespace {

/// When bytes had passed in one direction, and how many.
using Transfers = std::vector<std::pair<Time, std::uint64_t>>;

struct SocketEnd {
    std::uint64_t inode = 0;
    Time firstUse = INT64_MAX;
    /// In time order, with running totals.
    Transfers read;
    Transfers written;

    [[nodiscard]] bool speaksFirst() const { return !written.empty() && written.front().first == firstUse; }
};

std::uint64_t totalOf(const Transfers &transfers)
{
    return transfers.empty() ? 0 : transfers.back().second;
}

/// Both have the same total.
bool follows(const Transfers &reads, const Transfers &writes)
{
    auto write = writes.begin();
    return std::ranges::all_of(reads, [&](const auto &read) {
        write = std::find_if(write, writes.end(), [&](const auto &any) { return any.second >= read.second; });
        return write->first <= read.first;
    });
}

/// In the order of their first use.
std::vector<SocketEnd> socketEndsOf(std::span<const LoggedCall> calls)
{
    std::unordered_map<std::uint64_t, std::size_t> indexes;
    std::vector<SocketEnd> ends;
    for (const LoggedCall &call : calls) {
        if ((call.call != WaitLogLocalRead && call.call != WaitLogLocalWrite) || call.object == 0 || call.result == 0)
            continue;
        const auto [index, isNew] = indexes.try_emplace(call.object, ends.size());
        SocketEnd &end = isNew ? ends.emplace_back(SocketEnd{call.object}) : ends[index->second];
        const bool isRead = call.call == WaitLogLocalRead;
        const Time time = isRead ? call.span.end : call.span.begin;
        (isRead ? end.read : end.written).emplace_back(time, std::min<std::uint64_t>(call.result, INT32_MAX));
        end.firstUse = std::min(end.firstUse, time);
    }
    for (SocketEnd &end : ends) {
        for (Transfers *transfers : {&end.read, &end.written}) {
            std::ranges::sort(*transfers);
            for (std::size_t index = 1; index < transfers->size(); ++index)
                (*transfers)[index].second += (*transfers)[index - 1].second;
        }
    }
    std::ranges::stable_sort(ends, {}, &SocketEnd::firstUse);
    return ends;
}

using Peers = std::unordered_map<std::uint64_t, std::uint64_t>;

/// Pairs each end that has no peer yet with the earliest that fits it.
void pairEnds(std::span<const SocketEnd> ends, bool (*mayPair)(const SocketEnd &, const SocketEnd &), Peers &peers)
{
    constexpr int mostTried = 256;
    // By the bytes read and written. The clients of a benchmark often have the same.
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::list<const SocketEnd *>> unpaired;
    for (const SocketEnd &end : ends) {
        if (peers.contains(end.inode))
            continue;
        std::list<const SocketEnd *> &alike = unpaired[{totalOf(end.written), totalOf(end.read)}];
        int tried = 0;
        const auto other = std::ranges::find_if(alike, [&](const SocketEnd *any) {
            return ++tried > mostTried
                || (mayPair(end, *any) && follows(end.read, any->written) && follows(any->read, end.written));
        });
        if (other == alike.end() || tried > mostTried) {
            unpaired[{totalOf(end.read), totalOf(end.written)}].push_back(&end);
            continue;
        }
        peers[end.inode] = (*other)->inode;
        peers[(*other)->inode] = end.inode;
        alike.erase(other);
    }
}

} // namespace

std::unordered_map<std::uint64_t, std::uint64_t> connectedSockets(std::span<const LoggedCall> calls)
{
    Peers peers;
    const std::vector<SocketEnd> ends = socketEndsOf(calls);
    // Two clients of an echo server may fit each other too, so an end that speaks first prefers one that listens.
    pairEnds(
        ends, [](const SocketEnd &one, const SocketEnd &other) { return one.speaksFirst() != other.speaksFirst(); },
        peers);
    pairEnds(
        ends, [](const SocketEnd &, const SocketEnd &) { return true; }, peers);
    return peers;
}

} // namespace corelane
