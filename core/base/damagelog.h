#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace corelane {

/// A kind of damage. Its texts are literals.
struct Damage {
    std::string_view cause;
    std::string_view nextStep;
    /// What programs know it by.
    std::string_view code = "damage";
};

/// Makes one warning of each kind of damage, with the first place where it was met and a count.
class DamageLog {
public:
    struct Entry {
        Damage damage;
        std::filesystem::path file;
        std::optional<std::uint64_t> offset;
        std::int64_t count = 0;
    };

    void note(const Damage &damage, const std::filesystem::path &file, std::optional<std::uint64_t> offset = {},
              std::int64_t count = 1);
    void add(const DamageLog &later);
    void appendTo(std::vector<std::string> &warnings) const;
    [[nodiscard]] const std::vector<Entry> &entries() const { return m_entries; }

private:
    std::vector<Entry> m_entries;
};

} // namespace corelane
