#include "core/import/tracebuilder.h"

#include "core/base/error.h"

namespace corelane {

TraceBuilder::TraceBuilder(const std::filesystem::path &file)
    : threads(file), schedule(file), slices(file), m_file(file)
{
}

void TraceBuilder::warn(std::optional<std::uint64_t> offset, std::string_view cause, std::string_view nextStep)
{
    m_warnings.push_back(fileMessage(m_file, offset, cause, nextStep));
}

Trace TraceBuilder::finish(const Job &job)
{
    m_extent.add(schedule.extent());
    m_extent.add(slices.extent());
    Trace trace{.warnings = std::move(m_warnings), .span = m_extent.span()};
    if (trace.span.begin < -limits::time || trace.span.end > limits::time)
        throw FileError(m_file, {}, "it has a time more than 146 years from 0",
                        "The file is probably damaged; record again.");
    std::move(threads).finish(trace);
    schedule.finish(trace, job);
    slices.finish(trace, job);
    return trace;
}

} // namespace corelane
