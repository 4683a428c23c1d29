#pragma once

#include "core/base/limits.h"

#include <array>
#include <vector>

namespace corelane::drmemtrace {

/// A thread's open calls and signals, as its records show them.
class CallStack {
public:
    struct Call {
        std::uint64_t pc = 0;
        /// 0 for a signal, which only the kernel's marker ends.
        std::uint64_t returnsAt = 0;
    };

    /// Outermost first.
    [[nodiscard]] const std::vector<Call> &calls() const { return m_calls; }
    /// A return has run, and the next pc will show which call it ended.
    [[nodiscard]] bool isReturning() const { return m_isReturning; }

    /// Returns false if the stack is at its limit.
    bool push(Call call)
    {
        if (m_calls.size() + 1 >= limits::depth)
            return false;
        m_calls.push_back(call);
        ++m_returnCounts[slotOf(call.returnsAt)];
        return true;
    }

    void beginReturn() { m_isReturning = true; }

    /// `nextPc` is 0 if there is none.
    void endReturn(std::uint64_t nextPc)
    {
        if (m_isReturning && nextPc != 0)
            popThrough(nextPc);
        m_isReturning = false;
        for (; m_signalsToEnd > 0; --m_signalsToEnd)
            popThrough(0);
    }

    void endSignal()
    {
        ++m_signalsToEnd;
        if (!m_isReturning)
            endReturn(0);
    }

private:
    static constexpr std::size_t slots = 256;

    static std::size_t slotOf(std::uint64_t returnsAt) { return returnsAt == 0 ? 0 : 1 + returnsAt % (slots - 1); }

    void popThrough(std::uint64_t returnsAt)
    {
        std::size_t depth = m_returnCounts[slotOf(returnsAt)] == 0 ? 0 : m_calls.size();
        while (depth > 0 && m_calls[depth - 1].returnsAt != returnsAt)
            --depth;
        for (; depth > 0 && m_calls.size() >= depth; m_calls.pop_back())
            --m_returnCounts[slotOf(m_calls.back().returnsAt)];
    }

    std::vector<Call> m_calls;
    /// Spares most returns that match no call a search of the whole stack.
    std::array<std::uint16_t, slots> m_returnCounts{};
    bool m_isReturning = false;
    std::size_t m_signalsToEnd = 0;
};

} // namespace corelane::drmemtrace
