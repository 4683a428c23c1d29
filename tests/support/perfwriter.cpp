#include "tests/support/perfwriter.h"

#include <fmt/format.h>
#include <zstd.h>

namespace corelane::test {
namespace {

constexpr std::uint64_t firstPerfId = 70;

std::string paddedText(std::string text, std::size_t multiple = 8)
{
    text.resize((text.size() / multiple + 1) * multiple);
    return text;
}

std::string tracepointFormat(std::string_view name, std::uint64_t id, std::string_view fields)
{
    return fmt::format("name: {}\nID: {}\nformat:\n"
                       "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
                       "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
                       "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
                       "{}\nprint fmt: \"%d\", 1 / 0\n",
                       name, id, fields);
}

} // namespace

PerfWriter::PerfWriter(std::vector<PerfEvent> events, std::endian order) : m_events(std::move(events)), m_order(order)
{
}

std::string PerfWriter::number(std::uint64_t value, int width) const
{
    std::string bytes;
    for (int index = 0; index < width; ++index)
        bytes += char(value >> (8 * (m_order == std::endian::little ? index : width - 1 - index)));
    return bytes;
}

std::string PerfWriter::record(std::uint32_t type, std::uint16_t misc, const std::string &body) const
{
    return number(type, 4) + number(misc, 2) + number(body.size() + 8, 2) + body;
}

std::string PerfWriter::fieldsOf(const PerfOrigin &origin, const std::vector<std::uint64_t> &wanted) const
{
    std::string bytes;
    for (const std::uint64_t field : wanted) {
        if ((m_events[origin.event].fields & field) == 0)
            continue;
        if (field == PERF_SAMPLE_TID)
            bytes += number(origin.pid, 4) + number(origin.tid, 4);
        else if (field == PERF_SAMPLE_CPU)
            bytes += number(origin.cpu, 4) + number(0, 4);
        else if (field == PERF_SAMPLE_ID || field == PERF_SAMPLE_IDENTIFIER)
            bytes += number(firstPerfId + origin.event);
        else
            bytes += number(field == PERF_SAMPLE_TIME ? origin.time : origin.period);
    }
    return bytes;
}

void PerfWriter::add(std::uint32_t type, std::uint16_t misc, const std::string &body, const PerfOrigin &origin)
{
    const std::string trailer = fieldsOf(origin,
                                         {PERF_SAMPLE_TID, PERF_SAMPLE_TIME, PERF_SAMPLE_ID, PERF_SAMPLE_STREAM_ID,
                                          PERF_SAMPLE_CPU, PERF_SAMPLE_IDENTIFIER});
    m_records += record(type, misc, body + (origin.time == 0 ? std::string(trailer.size(), '\0') : trailer));
}

void PerfWriter::sample(const PerfOrigin &origin, std::uint64_t address, const std::vector<std::uint64_t> &chain,
                        const std::string &raw, const std::string &laterFields)
{
    const std::uint64_t fields = m_events[origin.event].fields;
    std::string body = fieldsOf(origin, {PERF_SAMPLE_IDENTIFIER}) + number(address)
        + fieldsOf(origin,
                   {PERF_SAMPLE_TID, PERF_SAMPLE_TIME, PERF_SAMPLE_ADDR, PERF_SAMPLE_ID, PERF_SAMPLE_STREAM_ID,
                    PERF_SAMPLE_CPU, PERF_SAMPLE_PERIOD});
    // A group of two counters with their ids, and the time enabled.
    if ((fields & PERF_SAMPLE_READ) != 0)
        body += number(2) + std::string(40, '\x7f');
    if ((fields & PERF_SAMPLE_CALLCHAIN) != 0) {
        body += number(chain.size());
        for (const std::uint64_t entry : chain)
            body += number(entry);
    }
    if ((fields & PERF_SAMPLE_RAW) != 0)
        body += number(raw.size(), 4) + raw;
    body += laterFields;
    m_records += record(PERF_RECORD_SAMPLE, origin.isInKernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, body);
}

void PerfWriter::dumpedSample(const PerfOrigin &origin, std::uint64_t address,
                              const std::vector<std::uint64_t> &registers, const std::string &stack)
{
    std::string fields = number(PERF_SAMPLE_REGS_ABI_64);
    for (const std::uint64_t value : registers)
        fields += number(value);
    const std::string room = paddedText(stack);
    sample(origin, address, {}, {}, fields + number(room.size()) + room + number(stack.size()));
}

void PerfWriter::map(const PerfOrigin &origin, std::uint64_t start, std::uint64_t length, const std::string &path,
                     std::uint64_t offset)
{
    // As in a real recording, the kernel's mappings have the older record.
    const bool isKernel = origin.pid < 0;
    add(isKernel ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2, 0,
        number(origin.pid, 4) + number(origin.tid, 4) + number(start) + number(length) + number(offset)
            + std::string(isKernel ? 0 : 32, '\x01') + paddedText(path),
        origin);
}

void PerfWriter::name(const PerfOrigin &origin, const std::string &text, bool isExec)
{
    add(PERF_RECORD_COMM, isExec ? PERF_RECORD_MISC_COMM_EXEC : 0,
        number(origin.pid, 4) + number(origin.tid, 4) + paddedText(text), origin);
}

void PerfWriter::fork(const PerfOrigin &origin, std::int64_t pid, std::int64_t tid)
{
    add(PERF_RECORD_FORK, 0,
        number(pid, 4) + number(origin.pid, 4) + number(tid, 4) + number(origin.tid, 4) + number(origin.time), origin);
}

void PerfWriter::exit(const PerfOrigin &origin)
{
    add(PERF_RECORD_EXIT, 0,
        number(origin.pid, 4) + number(1, 4) + number(origin.tid, 4) + number(1, 4) + number(origin.time), origin);
}

void PerfWriter::switchIn(const PerfOrigin &origin, bool isWide)
{
    add(isWide ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH, 0, std::string(isWide ? 8 : 0, '\x01'), origin);
}

void PerfWriter::switchOut(const PerfOrigin &origin, bool isPreempted, bool isWide)
{
    add(isWide ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH,
        std::uint16_t(PERF_RECORD_MISC_SWITCH_OUT | (isPreempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0)),
        std::string(isWide ? 8 : 0, '\x01'), origin);
}

void PerfWriter::lost(const PerfOrigin &origin, std::uint64_t count)
{
    add(PERF_RECORD_LOST, 0, number(firstPerfId) + number(count), origin);
}

void PerfWriter::lostSamples(std::uint64_t count)
{
    add(PERF_RECORD_LOST_SAMPLES, 0, number(count), {});
}

void PerfWriter::tracedSwitch(const PerfOrigin &origin, std::int64_t state, std::int64_t next,
                              const std::string &nextName)
{
    sample(origin, 0, {},
           number(0) + paddedText("outgoing", 16) + number(origin.tid, 4) + number(next, 4) + number(state)
               + paddedText(nextName, 16));
}

void PerfWriter::tracedWake(const PerfOrigin &origin, std::int64_t woken, bool isInInterrupt)
{
    constexpr std::uint64_t nameAt16For6Bytes = (6 << 16) | 16;
    sample(origin, 0, {},
           number(0, 2) + number(isInInterrupt ? 8 : 1, 1) + number(0, 5) + number(nameAt16For6Bytes, 4)
               + number(woken, 4) + paddedText("woken"));
}

void PerfWriter::eventName(std::size_t event, const std::string &text)
{
    rawRecord(78, number(2) + number(firstPerfId + event) + paddedText(text));
}

void PerfWriter::buildId(const std::string &path, const std::string &id)
{
    m_buildIds += record(67, 0, number(UINT32_MAX, 4) + paddedText(id, 24) + paddedText(path));
}

void PerfWriter::rawRecord(std::uint32_t type, const std::string &body, const std::string &following)
{
    m_records += record(type, 0, body) + following;
}

std::string PerfWriter::attr(const PerfEvent &event) const
{
    const auto flag = [&](int bit) { return std::uint64_t(1) << (m_order == std::endian::little ? bit : 63 - bit); };
    std::string bytes = number(event.tracepoint != 0 ? std::uint32_t(PERF_TYPE_TRACEPOINT) : event.type, 4)
        + number(event.attrBytes, 4) + number(event.tracepoint + event.config) + number(1000) + number(event.fields)
        + number(PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED)
        + number(flag(10) | flag(18) | (event.excludesKernel ? flag(5) : 0) | (event.clockId >= 0 ? flag(25) : 0));
    bytes += std::string(24, '\0') + number(event.branchSampleType) + number(event.userRegisters);
    bytes += number(0, 4) + number(std::uint64_t(std::max(event.clockId, 0)), 4);
    bytes.resize(event.attrBytes);
    return bytes;
}

std::string PerfWriter::tracingData() const
{
    const auto text = [](const std::string &letters) { return letters + '\0'; };
    const auto blob = [&](const std::string &content) { return number(content.size()) + content; };
    std::string further;
    for (const PerfEvent &event : m_events)
        further +=
            blob(event.layout.empty() ? "" : tracepointFormat(event.tracepointName, event.tracepoint, event.layout));
    return text("\x17\x08\x44tracing0.6") + char(m_order == std::endian::big) + '\x08' + number(4096, 4)
        + text("header_page") + blob("page") + text("header_event") + blob("event") + number(1, 4) + blob("name: print")
        + number(1, 4) + text("sched") + number(2 + m_events.size(), 4) + further
        + blob(tracepointFormat("sched_switch", switchTracepoint,
                                "\tfield:char prev_comm[16];\toffset:8;\tsize:16;\tsigned:1;\n"
                                "\tfield:pid_t prev_pid;\toffset:24;\tsize:4;\tsigned:1;\n"
                                "\tfield:pid_t next_pid;\toffset:28;\tsize:4;\tsigned:1;\n"
                                "\tfield:long prev_state;\toffset:32;\tsize:8;\tsigned:1;\n"
                                "\tfield:char next_comm[16];\toffset:40;\tsize:16;\tsigned:1;\n"))
        + blob(tracepointFormat("sched_waking", wakingTracepoint,
                                "\tfield:__data_loc char[] comm;\toffset:8;\tsize:4;\tsigned:0;\n"
                                "\tfield:pid_t pid;\toffset:12;\tsize:4;\tsigned:1;\n"));
}

std::string PerfWriter::data(std::uint32_t compressedType) const
{
    if (compressedType == 0)
        return m_records;
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), &ZSTD_freeCCtx);
    constexpr std::size_t pieceBytes = 101;
    std::string records;
    for (std::size_t at = 0; at < m_records.size(); at += pieceBytes) {
        std::string piece(4 * pieceBytes, '\0');
        ZSTD_inBuffer input{m_records.data() + at, std::min(pieceBytes, m_records.size() - at), 0};
        ZSTD_outBuffer output{piece.data(), piece.size(), 0};
        ZSTD_compressStream2(context.get(), &output, &input, ZSTD_e_flush);
        piece.resize(output.pos);
        records += record(compressedType, 0, compressedType == 81 ? piece : number(piece.size()) + paddedText(piece));
    }
    return records;
}

std::string PerfWriter::bytes(const PerfForm &form) const
{
    constexpr std::uint64_t magic = 0x32454c4946524550;
    const std::string records = data(form.compressedType);
    const std::string tracing = paddedText(tracingData());
    if (form.isPipe) {
        std::string file = number(magic) + number(16);
        for (std::size_t index = 0; index < m_events.size(); ++index)
            file += record(64, 0, attr(m_events[index]) + number(firstPerfId + index));
        return file + record(66, 0, number(tracing.size(), 4)) + tracing + records + m_buildIds;
    }
    constexpr std::uint64_t headerBytes = 104;
    std::string ids;
    std::string attrs;
    for (std::size_t index = 0; index < m_events.size(); ++index) {
        attrs += attr(m_events[index]) + number(headerBytes + ids.size()) + number(8);
        ids += number(firstPerfId + index);
    }
    const std::uint64_t dataOffset = headerBytes + ids.size() + attrs.size();
    std::string file = number(magic) + number(headerBytes) + number(attrs.size() / m_events.size())
        + number(headerBytes + ids.size()) + number(attrs.size()) + number(dataOffset)
        + number(form.isKilled ? 0 : records.size()) + std::string(16, '\0') + number(0b110) + std::string(24, '\0')
        + ids + attrs + records;
    if (form.isKilled)
        return file;
    const std::uint64_t featuresOffset = file.size() + 32;
    return file + number(featuresOffset) + number(tracing.size()) + number(featuresOffset + tracing.size())
        + number(m_buildIds.size()) + tracing + m_buildIds;
}

} // namespace corelane::test
