#include "core/formats/perf/events.h"

#include "core/base/namelimit.h"
#include "core/trace/profile.h"

#include <linux/perf_event.h>

namespace corelane::perf {
namespace {

constexpr std::size_t fieldBytes = 8;

std::size_t bytesOfFields(std::uint64_t present, std::uint64_t wanted)
{
    // Few bits are ever set, and `std::popcount` is a call on plain x86-64.
    std::size_t bytes = 0;
    for (std::uint64_t bits = present & wanted; bits != 0; bits &= bits - 1)
        bytes += fieldBytes;
    return bytes;
}

/// The fields that samples and trailers share, in their order.
[[gnu::always_inline]] inline void readOrigin(std::uint64_t fields, Cursor &body, Origin &origin)
{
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
}

/// Only readings with ids can be told apart, so others are passed over.
std::vector<CounterReading> readCounters(std::uint64_t format, Cursor &body)
{
    const bool isGroup = (format & PERF_FORMAT_GROUP) != 0;
    const std::size_t timeBytes =
        bytesOfFields(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    std::vector<CounterReading> readings;
    std::uint64_t counters = isGroup ? body.readCount<std::uint64_t>(fieldBytes) : 1;
    body.skip(isGroup ? timeBytes : 0);
    for (; counters > 0; --counters) {
        const auto value = body.read<std::uint64_t>();
        body.skip(isGroup ? 0 : timeBytes);
        if ((format & PERF_FORMAT_ID) != 0)
            readings.push_back({value, body.read<std::uint64_t>()});
        body.skip(bytesOfFields(format, PERF_FORMAT_LOST));
    }
    return readings;
}

/// perf asks for all of an architecture's general registers.
Architecture architectureOfRegisters(std::uint64_t registers)
{
    constexpr std::uint64_t vectorLength = std::uint64_t(1) << 46;
    if (registers == 0xff0fff)
        return Architecture::X86;
    return (registers & ~vectorLength) == 0x1ffffffff ? Architecture::Arm64 : Architecture::Other;
}

void readStackFields(const Attr &attr, Cursor &body, std::size_t omittedBytes, SampleFields &sample)
{
    if ((attr.sampleType & PERF_SAMPLE_BRANCH_STACK) != 0) {
        constexpr std::size_t branchBytes = 3 * fieldBytes;
        constexpr std::uint64_t hasCounters = 1U << 19;
        const auto count = body.readCount<std::uint64_t>(branchBytes);
        body.skip(bytesOfFields(attr.branchSampleType, PERF_SAMPLE_BRANCH_HW_INDEX));
        sample.branches = body.take(count * branchBytes);
        body.skip(count * bytesOfFields(attr.branchSampleType, hasCounters));
    }
    if (!attr.hasStackDumps())
        return;
    sample.registerAbi = body.read<std::uint64_t>();
    sample.registers = body.take(sample.registerAbi == 0 ? 0 : bytesOfFields(attr.userRegisters, UINT64_MAX));
    const auto stackBytes = body.read<std::uint64_t>();
    if (stackBytes == 0
        || (omittedBytes > 0 && stackBytes < UINT16_MAX && stackBytes + fieldBytes <= body.left() + omittedBytes))
        return;
    sample.stack = body.bytes(stackBytes);
    sample.stack = sample.stack.substr(0, body.read<std::uint64_t>());
}

/// Newer versions of perf put the fields of an off-CPU sample inside its raw data.
void readOffCpuFields(Cursor raw, SampleFields &sample)
{
    sample.origin.pid = raw.read<std::int32_t>();
    sample.origin.tid = raw.read<std::int32_t>();
    sample.period = raw.read<std::int64_t>();
    if (std::uint64_t(sample.period) > longestPeriod)
        throw Overrun();
    sample.callChain = raw.take(raw.readCount<std::uint64_t>(fieldBytes) * fieldBytes);
    sample.address.reset();
    sample.misc = PERF_RECORD_MISC_USER;
}

} // namespace

bool Attr::isClock() const
{
    return type == PERF_TYPE_SOFTWARE && config <= PERF_COUNT_SW_TASK_CLOCK;
}

std::uint64_t Attr::coreType() const
{
    return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE ? config >> 32 : 0;
}

bool Attr::isTracepoint() const
{
    return type == PERF_TYPE_TRACEPOINT;
}

bool Attr::hasTimes() const
{
    return (sampleType & PERF_SAMPLE_TIME) != 0;
}

bool Attr::hasStackDumps() const
{
    return (sampleType & PERF_SAMPLE_REGS_USER) != 0 && (sampleType & PERF_SAMPLE_STACK_USER) != 0;
}

bool Attr::hasBranchStacks() const
{
    return (sampleType & PERF_SAMPLE_BRANCH_STACK) != 0 && (branchSampleType & PERF_SAMPLE_BRANCH_CALL_STACK) != 0;
}

void Events::setArchitecture(Architecture architecture)
{
    m_architecture = architecture;
    for (Attr &attr : m_attrs)
        attr.architecture = architecture;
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
    constexpr int excludeKernelBit = 5;
    constexpr int frequencyBit = 10;
    constexpr int preciseBits = 15;
    constexpr int sampleIdAllBit = 18;
    constexpr std::int64_t second = 1'000'000'000;
    added.hasTrailers = flag(sampleIdAllBit);
    added.excludesKernel = flag(excludeKernelBit);
    added.isPrecise = flag(preciseBits) || flag(preciseBits + 1);
    const bool isCycles = added.type == PERF_TYPE_HARDWARE && std::uint32_t(added.config) == PERF_COUNT_HW_CPU_CYCLES;
    if (rate > 0 && flag(frequencyBit) && (added.isClock() || isCycles))
        added.interval = second / rate;
    if (rate > 0 && std::uint64_t(rate) <= longestPeriod && !flag(frequencyBit))
        added.period = rate;
    if (added.isClock())
        added.interval = added.period = std::max(added.interval, added.period);
    const auto laterField = [&](std::size_t offset, auto zero) {
        if (size < offset + sizeof zero)
            return zero;
        fields.seek(offset - fieldBytes);
        return fields.read<decltype(zero)>();
    };
    constexpr int clockIdBit = 25;
    added.branchSampleType = laterField(offsetof(perf_event_attr, branch_sample_type), std::uint64_t());
    added.userRegisters = laterField(offsetof(perf_event_attr, sample_regs_user), std::uint64_t());
    if (flag(clockIdBit))
        added.clockId = laterField(offsetof(perf_event_attr, clockid), std::int32_t());
    added.architecture = m_architecture.value_or(architectureOfRegisters(added.userRegisters));
    m_attrs.push_back(added);
}

void Events::addIds(std::size_t event, Cursor ids)
{
    while (ids.left() >= fieldBytes)
        m_indexById.try_emplace(ids.read<std::uint64_t>(), event);
}

void Events::readNames(Cursor descriptions)
{
    const auto count = descriptions.read<std::uint32_t>();
    const auto attrBytes = descriptions.read<std::uint32_t>();
    for (std::size_t index = 0; index < count; ++index) {
        descriptions.skip(attrBytes);
        const auto idCount = descriptions.read<std::uint32_t>();
        Cursor name = descriptions.take(descriptions.read<std::uint32_t>());
        Cursor ids = descriptions.take(idCount * fieldBytes);
        const std::size_t event = idCount > 0 ? indexOfId(ids.read<std::uint64_t>()).value_or(index) : index;
        if (event < m_attrs.size())
            m_attrs[event].name = limitedName(readText(name));
    }
}

void Events::readUpdate(Cursor update)
{
    constexpr std::uint64_t nameUpdate = 2;
    const auto kind = update.read<std::uint64_t>();
    if (const std::optional<std::size_t> event = indexOfId(update.read<std::uint64_t>()); event && kind == nameUpdate)
        m_attrs[*event].name = limitedName(readText(update));
}

std::optional<std::size_t> Events::indexOfId(std::uint64_t id) const
{
    const auto found = m_indexById.find(id);
    return found == m_indexById.end() ? std::nullopt : std::optional(found->second);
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
    return indexOfId(body.read<std::uint64_t>()).value_or(0);
}

SampleFields readSample(const Attr &attr, const Record &record)
{
    Cursor body = record.body;
    const std::uint64_t fields = attr.sampleType;
    SampleFields sample;
    sample.misc = record.misc;
    sample.period = attr.period;
    sample.place = record.place;
    body.skip(bytesOfFields(fields, PERF_SAMPLE_IDENTIFIER));
    if ((fields & PERF_SAMPLE_IP) != 0)
        sample.address = body.read<std::uint64_t>();
    readOrigin(fields, body, sample.origin);
    if ((fields & PERF_SAMPLE_PERIOD) != 0)
        sample.period = body.read<std::int64_t>();
    if (std::uint64_t(sample.period) > longestPeriod)
        throw Overrun();
    if ((fields & PERF_SAMPLE_READ) != 0)
        sample.readings = readCounters(attr.readFormat, body);
    if ((fields & PERF_SAMPLE_CALLCHAIN) != 0)
        sample.callChain = body.take(body.readCount<std::uint64_t>(fieldBytes) * fieldBytes);
    if ((fields & PERF_SAMPLE_RAW) != 0)
        sample.raw = body.take(body.read<std::uint32_t>());
    if (attr.name == perfOffCpuEvent && sample.raw.left() > 0)
        readOffCpuFields(sample.raw, sample);
    else if (attr.hasStackDumps() || attr.hasBranchStacks())
        readStackFields(attr, body, record.omittedBytes, sample);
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
    Origin origin;
    readOrigin(fields, trailer, origin);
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
