#pragma once

#include "core/base/damagelog.h"
#include "core/trace/trace.h"

namespace corelane {

/// Counts what was lost, damaged or passed over in one input, each kind under its code, and words the warnings.
class Diagnostics {
public:
    explicit Diagnostics(std::filesystem::path file) : m_file(std::move(file)) {}

    /// All of one kind make one warning, with the first offset and the count.
    void note(const Damage &damage, std::optional<std::uint64_t> offset = {}, std::int64_t count = 1)
    {
        m_damage.note(damage, m_file, offset, count);
    }

    /// For what was met in other files of the input, or by other workers.
    void add(const DamageLog &damage) { m_damage.add(damage); }
    /// For a warning that has to be worded from the input.
    void warn(Diagnostic diagnostic, std::string_view cause, std::string_view nextStep = {});
    /// For what is so routine that it earns no warning.
    void count(std::string_view code, std::int64_t times = 1);
    /// Throws a `FileError` about the input.
    [[noreturn]] void fail(std::string_view cause, std::string_view nextStep) const;

    void appendTo(Trace &trace) const;

private:
    std::filesystem::path m_file;
    DamageLog m_damage;
    std::vector<Diagnostic> m_diagnostics;
    std::vector<std::string> m_warnings;
};

} // namespace corelane
