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
};

/// Makes one warning of each kind of damage, with the first place where it was met and a count.
class DamageLog {
public:
    void note(const Damage &damage, const std::filesystem::path &file, std::optional<std::uint64_t> offset = {},
              std::int64_t count = 1);
    void add(const DamageLog &later);
    void appendTo(std::vector<std::string> &warnings) const;

private:
    struct Entry {
        Damage damage;
        std::filesystem::path file;
        std::optional<std::uint64_t> offset;
        std::int64_t count = 0;
    };

    std::vector<Entry> m_entries;
};

} // namespace corelane
