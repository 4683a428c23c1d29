#pragma once

#include "core/import/merge/merge.h"

#include <set>

namespace corelane {

/// Gives threads and processes the numbers by which all inputs know them: the kernel's where an input states them, and
/// for an id that is a name one that no input uses otherwise.
class SharedIds {
public:
    explicit SharedIds(const std::vector<MergeInput> &inputs);

    /// Returns the pids that changed, with their new numbers.
    std::map<TargetId, TargetId> renumber(Trace &trace);

private:
    TargetId numberOf(const std::string &name);

    std::set<TargetId> m_used;
    std::map<std::string, TargetId> m_numberOfName;
    TargetId m_next = 1;
};

/// For two threads with the same tid.
[[nodiscard]] bool mayBeOneThread(const Thread &a, const Thread &b);

} // namespace corelane
