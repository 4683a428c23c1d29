#include "core/formats/drmemtrace/stackcounter.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/drmemtrace/inputindex.h"

namespace corelane::drmemtrace {
namespace {

constexpr std::size_t nodeLimit = std::size_t(1) << 23;
constexpr std::size_t longestEncoding = 24;

/// Passes over fetched instructions and accesses, until `ordinal` is `wanted`, without a branch on which a record is.
/// Returns the first record that it left.
const Record *skipPlain(const Record *record, const Record *end, std::int64_t wanted, std::int64_t &ordinal,
                        LastInstruction &last)
{
    constexpr auto setOf = [](bool (*holds)(RecordType)) {
        std::uint64_t types = 0;
        for (unsigned type = 0; type <= unsigned(RecordType::Last); ++type)
            types |= std::uint64_t(holds(RecordType(type))) << type;
        return types;
    };
    constexpr std::uint64_t instructions = setOf(isInstruction);
    constexpr std::uint64_t plain = instructions | setOf([](RecordType type) { return type <= RecordType::Store; });
    const Record *const start = record;
    for (; record != end && ordinal < wanted && record->size != 0 && record->type <= RecordType::Last; ++record) {
        if ((plain >> unsigned(record->type) & 1) == 0)
            break;
        ordinal += std::int64_t(instructions >> unsigned(record->type) & 1);
    }
    for (const Record *before = record; before != start;) {
        if (isInstruction((--before)->type)) {
            last = {before->value, before->size};
            break;
        }
    }
    return record;
}

} // namespace

std::uint32_t StackCounter::childOf(std::uint32_t parent, std::uint64_t pc)
{
    const auto [child, isNew] = m_children.try_emplace({parent, pc}, std::uint32_t(m_nodes.size()));
    if (isNew && m_nodes.size() == nodeLimit)
        throw Error("These instructions are over the limit of " + formatCount(nodeLimit, "distinct call stack")
                    + ". Select a shorter range or fewer threads.");
    if (isNew)
        m_nodes.push_back({pc, parent});
    return child->second;
}

inline void StackCounter::count(const CallStack &stack, std::uint64_t pc)
{
    while (m_path.size() <= stack.calls().size())
        m_path.push_back(childOf(m_path.back(), stack.calls()[m_path.size() - 1].pc));
    std::uint32_t node = m_nodes[m_previous].successor;
    if (m_nodes[node].pc != pc || m_nodes[node].parent != m_path.back()) {
        node = childOf(m_path.back(), pc);
        m_nodes[m_previous].successor = node;
    }
    ++m_nodes[node].instructions;
    m_previous = node;
}

void StackCounter::push(CallStack &stack, CallStack::Call call)
{
    m_reachedDepthLimit = !stack.push(call) || m_reachedDepthLimit;
}

void StackCounter::endReturn(CallStack &stack, std::uint64_t nextPc)
{
    stack.endReturn(nextPc);
    m_path.resize(std::min(m_path.size(), stack.calls().size() + 1));
}

void StackCounter::followMarker(CallStack &stack, const Record &marker)
{
    if (marker.is(Marker::KernelEvent) || marker.is(Marker::HardwareEvent))
        endReturn(stack, marker.value);
    if (marker.is(Marker::KernelEvent))
        push(stack, {.pc = marker.value});
    if (marker.is(Marker::KernelReturn)) {
        stack.endSignal();
        m_path.resize(std::min(m_path.size(), stack.calls().size() + 1));
    }
}

void StackCounter::keepEncoding(ThreadWalk &thread, const Record &instruction)
{
    if (thread.encoding.size() == instruction.size) {
        const auto [kept, isNew] = m_encodings.try_emplace(std::uint64_t(instruction.value), thread.encoding);
        if (!isNew && kept->second != thread.encoding)
            kept.value().clear();
    }
    thread.encoding.clear();
}

std::int64_t StackCounter::walk(std::span<const Record> records, std::uint64_t fileType, ThreadWalk &thread,
                                std::int64_t ordinal, std::span<const InstructionRange> ranges)
{
    const bool hasStack = thread.followsCalls && !hasFilteredInstructions(fileType);
    const bool hasMachineCode = (fileType & filetype::syntheticIsa) == 0;
    CallStack &stack = thread.stack;
    m_path = {0};
    auto range = std::ranges::partition_point(
        ranges, [&](const InstructionRange &earlier) { return earlier.first + earlier.count <= ordinal; });
    const auto execute = [&](std::uint64_t pc) {
        if (stack.isReturning())
            endReturn(stack, pc);
        if (range != ranges.end() && ordinal >= range->first) {
            count(stack, pc);
            range += std::ptrdiff_t(ordinal + 1 == range->first + range->count);
        }
        ++ordinal;
    };
    const Record *const end = records.data() + records.size();
    for (const Record *next = records.data(); next != end; ++next) {
        if (!thread.followsCalls && thread.encoding.empty())
            next = skipPlain(next, end, range == ranges.end() ? INT64_MAX : range->first, ordinal, thread.last);
        if (next == end)
            break;
        const Record &record = *next;
        if (isInstruction(record.type) && record.size != 0) {
            thread.last = {record.value, record.size};
            execute(record.value);
            if (!thread.encoding.empty())
                keepEncoding(thread, record);
            if (hasStack && (record.type == RecordType::DirectCall || record.type == RecordType::IndirectCall))
                push(stack, {record.value, record.value + record.size});
            else if (record.type == RecordType::Return)
                stack.beginReturn();
        } else if (record.type <= RecordType::Store) {
            continue;
        } else if (record.type == RecordType::Marker && hasStack) {
            followMarker(stack, record);
        } else if (record.type == RecordType::Encoding && hasMachineCode && thread.encoding.size() < longestEncoding) {
            const auto bytes = std::bit_cast<std::array<char, 8>>(std::uint64_t(record.value));
            thread.encoding.append(bytes.data(), std::min<std::size_t>(record.size, bytes.size()));
        } else if (record.type == RecordType::Bundle) {
            thread.last.pass(record, execute);
        } else if (record.type == RecordType::NonFetched || isInstruction(record.type)) {
            thread.encoding.clear();
        }
    }
    return ordinal;
}

} // namespace corelane::drmemtrace
