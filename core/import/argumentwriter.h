#pragma once

#include "core/trace/arguments.h"

#include <concepts>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace corelane {

/// Writes a set for `ArgumentSets`. Each value follows a `key`, unless it is an element of an array.
class ArgumentWriter {
public:
    ArgumentWriter &key(std::string_view name);
    void text(std::string_view value);
    /// One that is not finite becomes text, as JSON has no such number.
    void number(double value);
    void number(std::integral auto value) { literal(fmt::to_string(value)); }
    void address(std::uint64_t value) { text(fmt::format("{:#x}", value)); }
    void value(const ArgumentValue &held);
    /// `null`, `true`, `false` or a number, as JSON spells it.
    void literal(std::string_view json);
    /// These take the bracket of an object or array.
    void open(char bracket) { literal({&bracket, 1}); }
    void close(char bracket) { m_members += bracket; }

    [[nodiscard]] std::string_view members() const { return m_members; }
    void clear() { m_members.clear(); }

private:
    void separate();

    std::string m_members;
};

/// The value under `key` in a set without nesting, less any quotes. Empty if there is none.
[[nodiscard]] std::string_view findArgument(std::string_view members, std::string_view key);

} // namespace corelane
