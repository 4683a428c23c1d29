#include "core/symbols/unwinder.h"

#include "core/symbols/stackresolver.h"

#include <dwarf.h>

#include <cstring>
#include <utility>

namespace corelane {
namespace {

using Word = std::optional<std::uint64_t>;

Word applyBinary(std::uint8_t code, std::uint64_t left, std::uint64_t right)
{
    switch (code) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_ge:
        return std::int64_t(left) >= std::int64_t(right);
    case DW_OP_lt:
        return std::int64_t(left) < std::int64_t(right);
    default:
        return std::nullopt;
    }
}

/// The registers of one frame after another.
class FrameWalk {
public:
    FrameWalk(StackDump &dump, const Machine &machine)
        : m_registers(dump.registers), m_machine(machine), m_stack(dump.stack), m_stackStart(stackPointer())
    {
    }

    [[nodiscard]] std::uint64_t stackPointer() const { return m_registers[m_machine.stackPointer]; }
    [[nodiscard]] std::uint64_t returnAddress() const
    {
        return m_registers[m_machine.returnAddress] & m_machine.addressBits;
    }

    /// Each frame's place follows from the one before, so without this the misses of the cache would come one by one.
    void prefetch()
    {
        constexpr std::uint64_t aheadBytes = 1536;
        constexpr std::uint64_t lineBytes = 64;
        const std::uint64_t end = std::min<std::uint64_t>(stackPointer() - m_stackStart + aheadBytes, m_stack.size());
        for (; m_prefetched < end; m_prefetched += lineBytes)
            __builtin_prefetch(m_stack.data() + m_prefetched);
    }

    [[nodiscard]] bool hasFramePointer() const { return m_registers[m_machine.framePointer] != 0; }

    /// Each step is false if what it needs is not in the dump.
    bool stepByFramePointer()
    {
        const std::uint64_t frame = m_registers[m_machine.framePointer];
        const Word callersFrame = wordAt(frame);
        const Word address = wordAt(frame + sizeof frame);
        if (frame < stackPointer() || frame % sizeof frame != 0 || !callersFrame || !address)
            return false;
        m_registers[m_machine.framePointer] = *callersFrame;
        m_registers[m_machine.returnAddress] = *address;
        m_registers[m_machine.stackPointer] = frame + 2 * sizeof frame;
        return true;
    }

    bool stepByRule(const UnwindRule &rule)
    {
        const Word frameAddress = evaluate(rule.frameAddress, 0);
        if (!frameAddress)
            return false;
        // Every expression reads the callee's registers, so none changes before all are known.
        std::size_t count = 0;
        for (const UnwindRule::Saved &saved : rule.saved) {
            const Word value = valueOf(saved, *frameAddress);
            if (!value && saved.number == m_machine.returnAddress)
                return false;
            // After an epilogue has popped a register, the table still places it below the stack pointer.
            m_restored[count++] = value.value_or(m_registers[saved.number]);
        }
        for (std::size_t index = 0; index < count; ++index)
            m_registers[rule.saved[index].number] = m_restored[index];
        m_registers[m_machine.stackPointer] = *frameAddress;
        return true;
    }

private:
    [[nodiscard]] Word wordAt(std::uint64_t address) const
    {
        std::uint64_t word = 0;
        if (m_stack.size() < sizeof word || address - m_stackStart > m_stack.size() - sizeof word)
            return std::nullopt;
        std::memcpy(&word, m_stack.data() + (address - m_stackStart), sizeof word);
        return word;
    }

    [[nodiscard]] Word registerPlus(std::uint64_t number, std::uint64_t offset) const
    {
        return number < m_registers.size() ? Word(m_registers[number] + offset) : std::nullopt;
    }

    Word valueOf(const UnwindRule::Saved &saved, std::uint64_t frameAddress)
    {
        if (saved.expression.empty())
            return wordAt(frameAddress + saved.offset);
        const Word result = evaluate(saved.expression, frameAddress);
        const std::uint8_t last = saved.expression.back().code;
        return !result || last == DW_OP_stack_value || last == DW_OP_regx ? result : wordAt(*result);
    }

    /// Knows the operations that compilers, linkers and signal handlers use to describe a frame.
    Word evaluate(std::span<const UnwindOperation> expression, std::uint64_t frameAddress)
    {
        if (expression.size() == 1 && expression[0].code == DW_OP_bregx)
            return registerPlus(expression[0].operand, expression[0].secondOperand);
        m_operands.clear();
        for (const UnwindOperation &operation : expression) {
            const Word result = apply(operation, frameAddress);
            if (!result)
                return std::nullopt;
            m_operands.push_back(*result);
        }
        return pop();
    }

    Word apply(const UnwindOperation &operation, std::uint64_t frameAddress)
    {
        const auto [code, operand, secondOperand] = operation;
        if (code == DW_OP_call_frame_cfa)
            return frameAddress;
        if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
            return std::uint64_t(code - DW_OP_lit0);
        if (code >= DW_OP_const1u && code <= DW_OP_consts)
            return operand;
        if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
            return registerPlus(std::uint64_t(code - DW_OP_breg0), operand);
        if (code == DW_OP_bregx || code == DW_OP_regx)
            return registerPlus(operand, code == DW_OP_bregx ? secondOperand : 0);
        const Word top = pop();
        if (!top || code == DW_OP_stack_value)
            return top;
        if (code == DW_OP_plus_uconst)
            return *top + operand;
        if (code == DW_OP_deref)
            return wordAt(*top);
        const Word below = pop();
        return below ? applyBinary(code, *below, *top) : std::nullopt;
    }

    Word pop()
    {
        if (m_operands.empty())
            return std::nullopt;
        const std::uint64_t top = m_operands.back();
        m_operands.pop_back();
        return top;
    }

    std::array<std::uint64_t, Machine::registerCount> &m_registers;
    const Machine &m_machine;
    std::string_view m_stack;
    std::uint64_t m_stackStart;
    std::uint64_t m_prefetched = 0;
    std::array<std::uint64_t, Machine::registerCount> m_restored{};
    std::vector<std::uint64_t> m_operands;
};

} // namespace

void unwind(StackDump dump, const Machine &machine, const std::function<const UnwindRule *(std::uint64_t)> &ruleAt,
            std::vector<std::uint64_t> &callers)
{
    FrameWalk walk(dump, machine);
    walk.prefetch();
    const UnwindRule *rule = ruleAt(dump.instruction);
    bool wasInterrupted = true;
    bool followsPointers = false;
    // Every frame but an interrupted one has a return address on the stack.
    for (std::size_t framesLeft = dump.stack.size() / sizeof(std::uint64_t) + 2; rule && framesLeft > 0; --framesLeft) {
        // A chain of frame pointers, such as Go's, ends in a null one.
        const bool isChained = std::exchange(followsPointers, rule->kind == UnwindRule::Kind::FramePointer);
        if (rule->kind == UnwindRule::Kind::Outermost || (isChained && followsPointers && !walk.hasFramePointer()))
            return;
        walk.prefetch();
        const std::uint64_t before = walk.stackPointer();
        const bool hasStepped = rule->kind == UnwindRule::Kind::Table
            ? walk.stepByRule(*rule)
            : rule->kind == UnwindRule::Kind::FramePointer && walk.stepByFramePointer();
        if (!hasStepped || walk.stackPointer() < before + std::uint64_t(!wasInterrupted))
            break;
        const std::uint64_t address = walk.returnAddress();
        if (address == 0 && rule->kind == UnwindRule::Kind::Table)
            return;
        wasInterrupted = rule->isSignalFrame;
        rule = chain::isMarker(address) ? nullptr : ruleAt(address - std::uint64_t(!wasInterrupted));
        if (rule && wasInterrupted)
            callers.push_back(chain::user);
        if (rule)
            callers.push_back(address);
    }
    callers.push_back(chain::broken);
}

} // namespace corelane
