#pragma once

#include "core/import/argumentwriter.h"
#include "core/import/kernelevent.h"

namespace corelane::ftrace {

/// Turns the printed fields of events into argument sets.
class FieldText {
public:
    /// Replaces the `text` of an event of the kind `Other`, and may replace its `name`. Both last until the next call.
    void convert(KernelEvent &event);

private:
    void addValue(std::string_view key, std::string_view value);
    void addPairs(std::string_view text);
    void addCallArguments(std::string_view text);

    ArgumentWriter m_writer;
    std::string m_name;
    std::string m_pairs;
};

} // namespace corelane::ftrace
