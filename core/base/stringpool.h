#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include <tsl/robin_map.h>
#include <xxhash.h>

namespace corelane {

/// Numbers distinct strings from 0, in the order in which they first come.
class StringPool {
public:
    StringPool() = default;
    ~StringPool() = default;
    StringPool(StringPool &&) = default;
    StringPool &operator=(StringPool &&) = default;
    StringPool(const StringPool &) = delete;
    StringPool &operator=(const StringPool &) = delete;

    std::uint32_t intern(std::string_view text)
    {
        if (const auto known = m_numbers.find(text); known != m_numbers.end())
            return known->second;
        const auto number = std::uint32_t(m_strings.size());
        m_numbers.emplace(m_strings.emplace_back(text), number);
        return number;
    }

    [[nodiscard]] const std::string &operator[](std::uint32_t number) const { return m_strings[number]; }
    [[nodiscard]] std::size_t size() const { return m_strings.size(); }
    [[nodiscard]] std::vector<std::string> strings() const { return {m_strings.begin(), m_strings.end()}; }

private:
    struct Hash {
        std::size_t operator()(std::string_view text) const { return XXH3_64bits(text.data(), text.size()); }
    };

    // A deque never moves its elements, so the keys below stay valid.
    std::deque<std::string> m_strings;
    tsl::robin_map<std::string_view, std::uint32_t, Hash> m_numbers;
};

} // namespace corelane
