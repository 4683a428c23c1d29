#include "core/formats/memprof/heapcache.h"

#include "core/formats/memprof/portable.h"
#include "core/import/tracecache.h"
#include "core/io/archive.h"
#include "core/trace/stacktotals.h"

namespace corelane::memprof {
namespace {

/// What the tables take for granted: a sample and a stack for each context, and a record for each function.
bool agree(const HeapProfile &heap, const Profile &profile)
{
    if (heap.contexts.size() != profile.stacks.size() || heap.contexts.size() != profile.samples.size())
        return false;
    std::vector<std::uint64_t> guids;
    for (std::uint32_t index = 0; index < heap.contexts.size(); ++index) {
        const std::vector<HeapFrame> &frames = heap.contexts[index].frames;
        if (profile.samples[index].stack != index || frames.empty()
            || frames.size() != frameNames(profile, index).size())
            return false;
        std::ranges::transform(frames, std::back_inserter(guids), &HeapFrame::guid);
    }
    std::ranges::sort(guids);
    guids.erase(std::unique(guids.begin(), guids.end()), guids.end());
    return std::ranges::equal(guids, heap.records, {}, {}, &HeapRecord::guid)
        && std::ranges::none_of(profile.locations, [](const Location &location) { return location.frames.empty(); });
}

} // namespace

std::string packHeapTrace(Trace trace)
{
    const std::shared_ptr<const HeapProfile> heap = std::move(trace.heap);
    return pack(portableForm(*heap), packTrace(trace).value());
}

std::optional<Trace> unpackHeapTrace(std::string_view bytes)
{
    std::string heap;
    std::string rest;
    std::optional<Trace> trace = unpack(bytes, heap, rest) ? unpackTrace(rest) : std::nullopt;
    if (!trace || !trace->defaultProfile())
        return std::nullopt;
    try {
        trace->heap = std::make_shared<const HeapProfile>(fromPortableForm(heap));
    } catch (const Error &) {
        return std::nullopt;
    }
    return agree(*trace->heap, *trace->defaultProfile()) ? trace : std::nullopt;
}

} // namespace corelane::memprof
