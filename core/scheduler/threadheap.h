#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace corelane::scheduler {

/// A position in `SchedulingEvents::threads`.
using InputIndex = std::uint32_t;
inline constexpr InputIndex noInput = UINT32_MAX;

/// A thread's place in line.
struct QueueEntry {
    std::int64_t stamp = 0;
    std::uint64_t ticket = 0;
    int priority = 0;
    InputIndex input = noInput;

    [[nodiscard]] bool precedes(const QueueEntry &other) const
    {
        if (priority != other.priority)
            return priority > other.priority;
        return stamp != other.stamp ? stamp < other.stamp : ticket < other.ticket;
    }
};

/// DynamoRIO's heap, in which the parent of slot n is slot n / 2. A rebalance takes threads from the last slot, so no
/// other layout gives the same schedule.
class ThreadHeap {
public:
    /// `slots` is shared by all queues, and holds the slot of each thread that is in one.
    explicit ThreadHeap(std::vector<std::uint32_t> &slots) : m_slots(&slots) {}

    [[nodiscard]] bool empty() const { return m_heap.empty(); }
    [[nodiscard]] std::size_t size() const { return m_heap.size(); }
    [[nodiscard]] const std::vector<QueueEntry> &entries() const { return m_heap; }

    /// With a new, highest ticket.
    void enqueue(QueueEntry entry)
    {
        entry.ticket = ++m_tickets;
        insert(entry);
    }

    /// Ends a search, and empties both lists of the threads that it took out. Only the blocked lose their tickets.
    void putBack(std::vector<QueueEntry> &passedOver, std::vector<QueueEntry> &blocked)
    {
        std::ranges::sort(passedOver, {}, &QueueEntry::input);
        for (const QueueEntry &entry : passedOver)
            insert(entry);
        std::ranges::sort(blocked, {}, &QueueEntry::input);
        for (const QueueEntry &entry : blocked)
            enqueue(entry);
        passedOver.clear();
        blocked.clear();
    }

    QueueEntry removeAt(std::size_t slot)
    {
        const QueueEntry removed = m_heap[slot];
        const QueueEntry last = m_heap.back();
        m_heap.pop_back();
        if (slot < m_heap.size()) {
            siftDown(slot, last);
            siftUp(slot, m_heap[slot]);
        }
        return removed;
    }

    void remove(InputIndex input) { removeAt((*m_slots)[input]); }

    void clear() { m_heap.clear(); }

    /// For changes that lie in the past, whose threads may have a slot in another heap by now.
    template<class Changes>
    void replay(Changes changes)
    {
        std::vector<std::uint32_t> *const slots = m_slots;
        m_slots = nullptr;
        changes();
        m_slots = slots;
        for (std::size_t slot = 0; slot < m_heap.size(); ++slot)
            place(slot, m_heap[slot]);
    }

private:
    void insert(const QueueEntry &entry)
    {
        m_heap.push_back(entry);
        siftUp(m_heap.size() - 1, entry);
    }

    void place(std::size_t slot, const QueueEntry &entry)
    {
        m_heap[slot] = entry;
        if (m_slots)
            (*m_slots)[entry.input] = std::uint32_t(slot);
    }

    void siftUp(std::size_t slot, QueueEntry entry)
    {
        for (; slot > 0 && entry.precedes(m_heap[slot / 2]); slot /= 2)
            place(slot, m_heap[slot / 2]);
        place(slot, entry);
    }

    void siftDown(std::size_t slot, const QueueEntry &entry)
    {
        for (std::size_t child = slot == 0 ? 1 : 2 * slot; child < m_heap.size(); child = 2 * slot) {
            if (slot > 0 && child + 1 < m_heap.size())
                child += std::size_t(m_heap[child + 1].precedes(m_heap[child]));
            if (!m_heap[child].precedes(entry))
                break;
            place(slot, m_heap[child]);
            slot = child;
        }
        place(slot, entry);
    }

    std::vector<QueueEntry> m_heap;
    std::vector<std::uint32_t> *m_slots;
    std::uint64_t m_tickets = 0;
};

} // namespace corelane::scheduler
