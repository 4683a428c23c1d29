#pragma once

#include "core/query/table.h"

namespace corelane {

/// A test of one column, such as "share>10%" or "cpu_ns_change>=2ms".
class Condition {
public:
    /// Throws `UsageError` for any other form.
    explicit Condition(std::string text);

    [[nodiscard]] const std::string &text() const { return m_text; }
    /// Null cells meet nothing. Throws `UsageError` unless the table has the column, and it holds such numbers,
    /// and `Error` if an input has no data for it.
    [[nodiscard]] std::vector<std::size_t> rowsMeeting(const Table &table) const;
    /// "kind serial, tid 4711: share is 45%"
    [[nodiscard]] std::string describeRow(const Table &table, std::size_t row) const;

private:
    [[nodiscard]] std::size_t columnIn(const Table &table) const;

    std::string m_text;
    std::string m_column;
    bool m_isAbove = false;
    bool m_includesEqual = false;
    long double m_value = 0;
    /// What the value's suffix says that the column must be.
    std::optional<Unit> m_unit;
};

} // namespace corelane
