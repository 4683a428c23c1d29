#pragma once

#include "core/query/query.h"

#include <array>

namespace corelane {

/// Follows how many cores serve an interrupt, by what they would otherwise count as. Unknown time stays unknown.
class InterruptedCores {
public:
    enum Beneath : std::uint8_t { ChosenThread, OtherThread, Nothing };

    explicit InterruptedCores(const Query &query);

    /// Applies all changes up to `time`, which never goes back, and returns when the next one comes.
    Time advanceTo(Time time);
    [[nodiscard]] int over(Beneath beneath) const { return m_cores.at(beneath); }
    /// From 0 to 1, of all the interrupts' time in the query's span.
    [[nodiscard]] double softShare() const { return m_allTime > 0 ? m_softTime / m_allTime : 0; }

private:
    struct Change {
        Time time = 0;
        Beneath beneath = Nothing;
        int cores = 0;
    };

    void add(Span span, Beneath beneath, bool isSoft);

    std::vector<Change> m_changes;
    std::size_t m_applied = 0;
    std::array<int, 3> m_cores{};
    double m_softTime = 0;
    double m_allTime = 0;
};

} // namespace corelane
