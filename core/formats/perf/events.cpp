#include "core/formats/perf/events.h"

#include <linux/perf_event.h>

namespace corelane::perf {
namespace {

constexpr std::size_t fieldBytes = 8;

std::size_t bytesOfFields(std::uint64_t present, std::uint64_t wanted)
{
    return fieldBytes * std::size_t(std::popcount(present & wanted));
}

/// The fields that samples and trailers share, in their order.
Origin readOrigin(std::uint64_t fields, Cursor &body)
{
    Origin origin;
    if ((fields & PERF_SAMPLE_TID) != 0) {
        origin.pid = body.read<std::int32_t>();
        origin.tid = body.read<std::int32_t>();
    }
    if ((fields & PERF_SAMPLE_TIME) != 0)
        origin.time = body.read<std::uint64_t>();
    body.skip(bytesOfFields(fields, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
    if ((fields & PERF_SAMPLE_CPU) != 0) {
        if (const auto cpu = body.take(fieldBytes).read<std::uint32_t>(); cpu != UINT32_MAX)
            origin.cpu = cpu;
    }
    return origin;
}

void skipCounterValues(std::uint64_t format, Cursor &body)
{
    const std::size_t eachBytes = fieldBytes + bytesOfFields(format, PERF_FORMAT_ID | PERF_FORMAT_LOST);
    const std::uint64_t counters = (format & PERF_FORMAT_GROUP) != 0 ? body.readCount<std::uint64_t>(eachBytes) : 1;
    body.skip(counters * eachBytes
              + bytesOfFields(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

} // namespace

bool Attr::isTracepoint() const
{
    return type == PERF_TYPE_TRACEPOINT;
}

bool Attr::hasTimes() const
{
    return (sampleType & PERF_SAMPLE_TIME) != 0;
}

void Events::add(Cursor &attr, std::endian order)
{
    Attr added{.type = attr.read<std::uint32_t>()};
    const auto size = attr.read<std::uint32_t>();
    if (size != 0 && size < PERF_ATTR_SIZE_VER0)
        throw Overrun();
    Cursor fields = attr.take(std::max<std::size_t>(size, PERF_ATTR_SIZE_VER0) - fieldBytes);
    added.config = fields.read<std::uint64_t>();
    const auto rate = fields.read<std::int64_t>();
    added.sampleType = fields.read<std::uint64_t>();
    added.readFormat = fields.read<std::uint64_t>();

    // These are C bit fields, which a big-endian machine fills from the top.
    const auto flags = fields.read<std::uint64_t>();
    const auto flag = [&](int bit) { return ((flags >> (order == std::endian::big ? 63 - bit : bit)) & 1) != 0; };
    constexpr int frequencyBit = 10;
    constexpr int sampleIdAllBit = 18;
    constexpr std::int64_t second = 1'000'000'000;
    added.hasTrailers = flag(sampleIdAllBit);
    const bool isClock = added.type == PERF_TYPE_SOFTWARE && added.config <= PERF_COUNT_SW_TASK_CLOCK;
    const bool isCycles = added.type == PERF_TYPE_HARDWARE && std::uint32_t(added.config) == PERF_COUNT_HW_CPU_CYCLES;
    if (rate > 0 && flag(frequencyBit) && (isClock || isCycles))
        added.period = second / rate;
    else if (rate > 0 && isClock)
        added.period = rate;
    m_attrs.push_back(added);
}

void Events::addIds(std::size_t event, Cursor ids)
{
    while (ids.left() >= fieldBytes)
        m_indexById.try_emplace(ids.read<std::uint64_t>(), event);
}

std::size_t Events::indexOf(const Record &record) const
{
    const std::uint64_t fields = m_attrs.front().sampleType;
    const bool isSample = record.type == RecordType::Sample;
    if (m_attrs.size() == 1 || (fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) == 0
        || (!isSample && !m_attrs.front().hasTrailers))
        return 0;
    const std::uint64_t fieldsOutside = isSample
        ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR
        : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    const std::size_t fromEdge = (fields & PERF_SAMPLE_IDENTIFIER) != 0 ? 0 : bytesOfFields(fields, fieldsOutside);
    Cursor body = record.body;
    body.skip(isSample ? fromEdge : body.left() - fromEdge - fieldBytes);
    const auto found = m_indexById.find(body.read<std::uint64_t>());
    return found == m_indexById.end() ? 0 : found->second;
}

SampleFields readSample(const Attr &attr, Cursor body)
{
    const std::uint64_t fields = attr.sampleType;
    SampleFields sample;
    body.skip(bytesOfFields(fields, PERF_SAMPLE_IDENTIFIER));
    if ((fields & PERF_SAMPLE_IP) != 0)
        sample.address = body.read<std::uint64_t>();
    sample.origin = readOrigin(fields, body);
    body.skip(bytesOfFields(fields, PERF_SAMPLE_PERIOD));
    if ((fields & PERF_SAMPLE_READ) != 0)
        skipCounterValues(attr.readFormat, body);
    if ((fields & PERF_SAMPLE_CALLCHAIN) != 0)
        sample.callChain = body.take(body.readCount<std::uint64_t>(fieldBytes) * fieldBytes);
    if ((fields & PERF_SAMPLE_RAW) != 0)
        sample.raw = body.take(body.read<std::uint32_t>());
    return sample;
}

Origin takeTrailer(const Attr &attr, Cursor &body)
{
    if (!attr.hasTrailers)
        return {};
    const std::uint64_t fields = attr.sampleType
        & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU
           | PERF_SAMPLE_IDENTIFIER);
    Cursor trailer = body;
    body = trailer.take(trailer.left() - bytesOfFields(fields, fields));
    const Origin origin = readOrigin(fields, trailer);
    const bool isMadeUp = attr.hasTimes() ? origin.time == 0 : origin.tid <= 0 && origin.cpu.value_or(0) == 0;
    return isMadeUp ? Origin() : origin;
}

std::string_view readText(Cursor &cursor)
{
    const std::string_view text = cursor.bytes(std::min(cursor.rest().find('\0'), cursor.left()));
    cursor.skip(std::min<std::size_t>(cursor.left(), 1));
    return text;
}

} // namespace corelane::perf
