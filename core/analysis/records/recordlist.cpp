#include "core/analysis/records/recordlist.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace corelane {
namespace {

enum class ValueForm : std::uint8_t { None, Decimal, Hex };

struct MarkerText {
    std::string_view name;
    ValueForm form = ValueForm::Decimal;
};

const MarkerText *textOf(Marker marker)
{
    using enum ValueForm;
    static const std::map<Marker, MarkerText> texts{
        {Marker::KernelEvent, {"kernel event", Hex}},
        {Marker::KernelReturn, {"kernel return", Hex}},
        {Marker::Timestamp, {"timestamp"}},
        {Marker::Cpu, {"cpu"}},
        {Marker::FunctionId, {"function"}},
        {Marker::ReturnAddress, {"return address", Hex}},
        {Marker::Argument, {"argument", Hex}},
        {Marker::ReturnValue, {"return value", Hex}},
        {Marker::FileType, {"file type", Hex}},
        {Marker::CacheLineSize, {"cache line size"}},
        {Marker::InstructionCount, {"instruction count"}},
        {Marker::Version, {"version"}},
        {Marker::Window, {"window"}},
        {Marker::PageSize, {"page size"}},
        {Marker::ChunkInstructions, {"chunk size"}},
        {Marker::ChunkFooter, {"chunk footer"}},
        {Marker::RecordOrdinal, {"record ordinal"}},
        {Marker::FilterEnd, {"filter end", None}},
        {Marker::Syscall, {"syscall"}},
        {Marker::MaybeBlocking, {"may block", None}},
        {Marker::SyscallTraceStart, {"syscall start"}},
        {Marker::SyscallTraceEnd, {"syscall end"}},
        {Marker::BranchTarget, {"branch target", Hex}},
        {Marker::SyscallFailed, {"syscall errno"}},
        {Marker::DirectSwitch, {"direct switch"}},
        {Marker::CoreWait, {"wait"}},
        {Marker::CoreIdle, {"idle"}},
        {Marker::ContextSwitchStart, {"switch start"}},
        {Marker::ContextSwitchEnd, {"switch end"}},
        {Marker::Unschedule, {"unschedule", None}},
        {Marker::Schedule, {"schedule"}},
        {Marker::Timeout, {"timeout"}},
        {Marker::SignalNumber, {"signal"}},
        {Marker::HardwareEvent, {"hardware event", Hex}},
        {Marker::HardwareReturn, {"hardware return", Hex}},
    };
    const auto found = texts.find(marker);
    return found == texts.end() ? nullptr : &found->second;
}

std::string markerDetail(Marker marker, std::uint64_t value, std::span<const SyscallTally> syscalls, ThreadIndex thread)
{
    if (marker == Marker::CoreWait || marker == Marker::CoreIdle)
        return formatCount(std::int64_t(value), "step");
    if (marker == Marker::Cpu && value == noRecordValue)
        return "unknown";
    if (marker == Marker::Timestamp || marker == Marker::Timeout)
        return fmt::format("{} µs", value);
    for (const SyscallTally &tally : marker == Marker::Syscall ? syscalls : syscalls.first(0)) {
        if (tally.thread == thread && std::uint64_t(tally.number) == value)
            return fmt::format("{} ({})", tally.name, value);
    }
    const MarkerText *text = textOf(marker);
    if (!text)
        return fmt::format("kind {}, value {:#x}", unsigned(marker), value);
    if (text->form == ValueForm::None)
        return {};
    return text->form == ValueForm::Hex ? fmt::format("{:#x}", value) : std::to_string(value);
}

class RecordCollector final : public RecordTool {
public:
    RecordCollector(std::shared_ptr<const Trace> trace, std::size_t limit) : m_trace(std::move(trace)), m_limit(limit)
    {
    }

    [[nodiscard]] bool decodes() const override { return true; }

    Flow read(const RecordBatch &batch) override
    {
        for (const DecodedRecord &record : batch.decoded) {
            m_isCut = m_rows.size() == m_limit;
            if (m_isCut)
                return Flow::EndShard;
            m_rows.push_back({record, batch.position.thread});
        }
        return Flow::Continue;
    }

    [[nodiscard]] Table merge() override
    {
        const auto address = [](std::uint64_t pc) { return pc == 0 ? Cell() : Cell(fmt::format("{:#x}", pc)); };
        Table table =
            TableBuilder<Row>()
                .column({"record", "Record"}, [](const Row &row) { return row.recordOrdinal; })
                .column({"instruction", "Instruction"}, [](const Row &row) { return row.instructionOrdinal; })
                .column({"tid", "Thread", Unit::Id}, [](const Row &row) { return row.tid; })
                .column({"kind", "Kind", Unit::Text}, [](const Row &row) { return std::string(kindOf(row.record)); })
                .column({"detail", "Detail", Unit::Text},
                        [trace = m_trace](const Row &row) { return detailOf(row.record, trace->syscalls, row.thread); })
                .column({"pc", "PC", Unit::Text}, [address](const Row &row) { return address(row.pc); })
                .column({"next_pc", "Next PC", Unit::Text}, [address](const Row &row) { return address(row.nextPc); })
                .build(std::move(m_rows));
        if (m_isCut)
            table.notes.push_back(fmt::format("These are the first {}.", formatCount(std::int64_t(m_limit), "record")));
        return table;
    }

private:
    struct Row : DecodedRecord {
        ThreadIndex thread = noThread;
    };

    std::shared_ptr<const Trace> m_trace;
    std::size_t m_limit;
    std::vector<Row> m_rows;
    bool m_isCut = false;
};

} // namespace

std::string_view kindOf(const Record &record)
{
    using enum RecordType;
    static const std::map<RecordType, std::string_view> names{
        {Load, "load"},
        {Store, "store"},
        {Instruction, "instruction"},
        {DirectJump, "direct jump"},
        {IndirectJump, "indirect jump"},
        {ConditionalJump, "conditional jump"},
        {DirectCall, "direct call"},
        {IndirectCall, "indirect call"},
        {Return, "return"},
        {Bundle, "bundle"},
        {InstructionFlush, "icache flush"},
        {InstructionFlushEnd, "icache flush end"},
        {DataFlush, "dcache flush"},
        {DataFlushEnd, "dcache flush end"},
        {Thread, "thread"},
        {ThreadExit, "thread exit"},
        {Process, "process"},
        {Header, "header"},
        {Footer, "footer"},
        {NonFetched, "rep turn"},
        {Sysenter, "sysenter"},
        {Encoding, "encoding"},
        {TakenJump, "taken jump"},
        {UntakenJump, "untaken jump"},
    };
    if (record.type == Marker) {
        const MarkerText *text = textOf(corelane::Marker(record.size));
        return text ? text->name : "marker";
    }
    if (isPrefetch(record.type))
        return "prefetch";
    const auto name = names.find(record.type);
    return name == names.end() ? "unknown" : name->second;
}

std::string detailOf(const Record &record, std::span<const SyscallTally> syscalls, ThreadIndex thread)
{
    const std::uint64_t value = record.value;
    const unsigned size = record.size;
    switch (record.type) {
    case RecordType::Marker:
        return markerDetail(Marker(size), value, syscalls, thread);
    case RecordType::Thread:
    case RecordType::ThreadExit:
    case RecordType::Process:
    case RecordType::Header:
        return std::to_string(std::int64_t(value));
    case RecordType::Footer:
        return {};
    case RecordType::Bundle:
    case RecordType::Encoding: {
        const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof value>>(value);
        return fmt::format("{:02x}", fmt::join(std::span(bytes).first(std::min<std::size_t>(size, bytes.size())), " "));
    }
    default:
        return fmt::format("{} byte{} at {:#x}", size, size == 1 ? "" : "s", value);
    }
}

Table recordTable(std::shared_ptr<const Trace> trace, const RecordShard &shard, std::size_t limit, const Job &job)
{
    const Trace &source = *trace;
    RecordCollector collector(std::move(trace), limit);
    return analyze(source, {shard}, collector, job);
}

} // namespace corelane
