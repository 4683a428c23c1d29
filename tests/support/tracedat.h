#pragma once

#include "tests/support/randomschedule.h"

#include <map>

namespace corelane::test {

/// Writes a trace.dat of version 6, with each event on a page of its own.
class TraceDatBuilder {
public:
    void add(const KernelEvent &event);
    void addMarker(Time time, int core, TargetId tid, std::string_view text);
    /// Says on the core's next page that so many events were lost before it.
    void loseEvents(int core, std::uint64_t count) { m_lost[core] = count; }

    void addSwitch(Time time, TargetId from, std::int64_t state, TargetId to);

    /// These are left out if they are empty.
    std::string clock;
    std::string uname;
    /// What follows `print fmt:` in the layout of a switch.
    std::string switchFormat = "\"\"";

    /// `instance` is a further buffer, with as many cores.
    [[nodiscard]] std::string bytes(const TraceDatBuilder *instance = nullptr) const;

private:
    void appendBuffer(std::string &file, const std::string &clockText) const;
    void addPage(Time time, int core, std::uint16_t type, TargetId tid, const std::string &fields);

    std::vector<std::string> m_pages;
    std::map<int, std::uint64_t> m_lost;
};

} // namespace corelane::test
