#include "core/analysis/records/shardqueue.h"

#include <utility>

namespace corelane {

ShardQueue::ShardQueue(const std::vector<RecordShard> &shards, std::size_t threads)
    : m_shards(shards), m_progress(shards.size()), m_itineraries(threads), m_unfinished(shards.size())
{
    for (std::uint32_t shard = 0; shard < shards.size(); ++shard) {
        m_ready.push_back(shard);
        for (std::size_t piece = 0; piece < shards[shard].pieces.size(); ++piece) {
            if (const ThreadIndex thread = shards[shard].pieces[piece].thread; thread != noThread)
                m_itineraries[thread].places.push_back({shard, piece});
        }
    }
    // Threads and shards both follow one order, by start, shard and piece, so the first unread piece is always ready.
    for (Itinerary &itinerary : m_itineraries)
        std::ranges::stable_sort(itinerary.places, {},
                                 [&](Place place) { return shards[place.shard].pieces[place.piece].start; });
}

std::optional<std::size_t> ShardQueue::take(const Job &job)
{
    std::unique_lock lock(m_mutex);
    m_changed.wait(lock, job.stop, [&] { return !m_ready.empty() || m_unfinished == 0; });
    job.checkStop();
    if (m_ready.empty())
        return std::nullopt;
    const std::size_t shard = m_ready.front();
    m_ready.pop_front();
    return shard;
}

const ShardPiece *ShardQueue::nextPiece(std::size_t shard, bool &isExhausted)
{
    const std::scoped_lock lock(m_mutex);
    Progress &progress = m_progress[shard];
    isExhausted = progress.piece == m_shards[shard].pieces.size();
    if (isExhausted)
        return nullptr;
    const ShardPiece &piece = m_shards[shard].pieces[progress.piece];
    if (piece.thread != noThread) {
        const Itinerary &itinerary = m_itineraries[piece.thread];
        progress.isSetAside = itinerary.places[itinerary.next].shard != shard;
    }
    return progress.isSetAside ? nullptr : &piece;
}

void ShardQueue::finishPiece(std::size_t shard)
{
    const std::scoped_lock lock(m_mutex);
    const ThreadIndex thread = m_shards[shard].pieces[m_progress[shard].piece++].thread;
    if (thread == noThread || ++m_itineraries[thread].next == m_itineraries[thread].places.size())
        return;
    const Place next = m_itineraries[thread].places[m_itineraries[thread].next];
    if (m_progress[next.shard].piece == next.piece && std::exchange(m_progress[next.shard].isSetAside, false)) {
        m_ready.push_back(next.shard);
        m_changed.notify_one();
    }
}

void ShardQueue::finishShard()
{
    const std::scoped_lock lock(m_mutex);
    if (--m_unfinished == 0)
        m_changed.notify_all();
}

} // namespace corelane
