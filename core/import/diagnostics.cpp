#include "core/import/diagnostics.h"

#include "core/base/error.h"

namespace corelane {

void Diagnostics::warn(Diagnostic diagnostic, std::string_view cause, std::string_view nextStep)
{
    m_warnings.push_back(fileMessage(m_file, diagnostic.offset, cause, nextStep));
    m_diagnostics.push_back(std::move(diagnostic));
}

void Diagnostics::count(std::string_view code, std::int64_t times)
{
    if (const auto known = std::ranges::find(m_diagnostics, code, &Diagnostic::code); known != m_diagnostics.end())
        known->count += times;
    else if (times > 0)
        m_diagnostics.push_back({std::string(code), times});
}

void Diagnostics::fail(std::string_view cause, std::string_view nextStep) const
{
    throw FileError(m_file, {}, cause, nextStep);
}

void Diagnostics::appendTo(Trace &trace) const
{
    std::ranges::copy(m_warnings, std::back_inserter(trace.warnings));
    std::ranges::copy(m_diagnostics, std::back_inserter(trace.diagnostics));
    m_damage.appendTo(trace.warnings);
    for (const DamageLog::Entry &entry : m_damage.entries())
        trace.diagnostics.push_back({std::string(entry.damage.code), entry.count, entry.offset});
}

} // namespace corelane
