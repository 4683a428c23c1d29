#pragma once

#include "core/analysis/records/shard.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace corelane {

/// Hands shards to workers. A thread's pieces are read in order, so a shard whose next piece follows one that another
/// shard has yet to read is set aside until then. No worker waits while any shard can go on.
class ShardQueue {
public:
    ShardQueue(const std::vector<RecordShard> &shards, std::size_t threads);

    /// Blocks until a shard can go on. Unset once all are finished.
    std::optional<std::size_t> take(const Job &job);
    /// The shard's next piece, or null if there is none that can be read now. In that case the shard is no longer
    /// the caller's, unless `isExhausted`.
    const ShardPiece *nextPiece(std::size_t shard, bool &isExhausted);
    void finishPiece(std::size_t shard);
    void finishShard();

private:
    struct Place {
        std::uint32_t shard = 0;
        std::size_t piece = 0;
    };
    struct Progress {
        std::size_t piece = 0;
        bool isSetAside = false;
    };
    struct Itinerary {
        std::vector<Place> places;
        std::size_t next = 0;
    };

    const std::vector<RecordShard> &m_shards;
    std::vector<Progress> m_progress;
    std::vector<Itinerary> m_itineraries;
    std::deque<std::size_t> m_ready;
    std::size_t m_unfinished;
    std::mutex m_mutex;
    std::condition_variable_any m_changed;
};

} // namespace corelane
