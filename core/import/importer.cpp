#include "core/import/importer.h"

namespace corelane {

Importer::Importer(const std::filesystem::path &file, const Hindsight &hindsight)
    : diagnostics(file), threads(diagnostics, hindsight.tidReuses), schedule(diagnostics), slices(diagnostics),
      kernel(*this, hindsight.isLinux414OrLater)
{
}

void Importer::countSlices()
{
    counts.push_back({"slices", slices.size()});
    counts.push_back({"async_slices", slices.size(SliceKind::Asynchronous)});
}

std::optional<Hindsight> Importer::hindsight() const
{
    Hindsight learnt{.tidReuses = threads.findReuses()};
    if (kernel.learntReleaseTooLate())
        learnt.isLinux414OrLater = true;
    return learnt.isLinux414OrLater || !learnt.tidReuses.empty() ? std::optional(learnt) : std::nullopt;
}

Trace importFile(const std::filesystem::path &file, const std::function<void(Importer &)> &decode, const Job &job)
{
    std::optional<Importer> importer(std::in_place, file);
    decode(*importer);
    if (const std::optional<Hindsight> hindsight = importer->hindsight())
        decode(importer.emplace(file, *hindsight));
    return importer->finish(job);
}

Trace Importer::finish(const Job &job)
{
    // No clock but the calendar's has counted for 30 years.
    constexpr Time earliestDate = 1'000'000'000'000'000'000;
    m_extent.add(schedule.extent());
    m_extent.add(slices.extent());
    Trace trace{.counts = std::move(counts), .span = m_extent.span(), .clocks = std::move(clocks)};
    if (trace.span.begin < -limits::time || trace.span.end > limits::time)
        diagnostics.fail("it has a time more than 146 years from 0", "The file is probably damaged; record again.");
    if (trace.span.begin > earliestDate)
        trace.clocks = {{SystemClock::Realtime, trace.span.begin, trace.span.begin}};
    kernel.finish();
    threads.finish(trace);
    trace.slices =
        slices.finish(trace.threads, trace.span.end, job, [this](TargetId pid) { return threads.finalId(pid); });
    schedule.finish(trace, job);
    for (Profile &profile : profiles)
        trace.profiles.push_back(std::make_shared<const Profile>(std::move(profile)));
    samples.finish(trace, diagnostics, job);
    diagnostics.appendTo(trace);
    return trace;
}

} // namespace corelane
