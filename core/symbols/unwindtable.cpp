#include "core/symbols/unwindtable.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

namespace corelane {
namespace {

std::vector<UnwindOperation> operationsOf(std::span<const Dwarf_Op> operations)
{
    std::vector<UnwindOperation> copy;
    copy.reserve(operations.size());
    for (const Dwarf_Op &operation : operations)
        copy.push_back({operation.atom, operation.number, operation.number2});
    return copy;
}

UnwindRule ruleOfFrame(Dwarf_Frame *frame, const Machine &machine)
{
    UnwindRule rule{UnwindRule::Kind::Table};
    Dwarf_Op *operations = nullptr;
    std::size_t count = 0;
    if (dwarf_frame_info(frame, nullptr, nullptr, &rule.isSignalFrame) != machine.returnAddress
        || dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0)
        return {};
    rule.frameAddress = operationsOf({operations, count});
    const std::uint64_t returnBit = std::uint64_t(1) << machine.returnAddress;
    std::uint64_t wanted = rule.isSignalFrame ? 2 * returnBit - 1 : machine.preserved | returnBit;
    for (; wanted != 0; wanted &= wanted - 1) {
        const auto number = std::uint8_t(std::countr_zero(wanted));
        std::array<Dwarf_Op, 3> room{};
        if (dwarf_frame_register(frame, number, room.data(), &operations, &count) != 0)
            return {};
        // libdw gives no operations for "same value", and an empty list of them for "undefined".
        if (count == 0 && operations && number == machine.returnAddress)
            return {UnwindRule::Kind::Outermost};
        if (count == 2 && operations[0].atom == DW_OP_call_frame_cfa && operations[1].atom == DW_OP_plus_uconst)
            rule.saved.push_back({number, operations[1].number});
        else if (count > 0)
            rule.saved.push_back({number, 0, operationsOf({operations, count})});
    }
    return rule;
}

} // namespace

UnwindTable::UnwindTable(std::unique_ptr<ElfFile> file, const Machine &machine)
    : m_file(std::move(file)), m_machine(machine), m_exceptionFrames(dwarf_getcfi_elf(m_file->handle()))
{
}

UnwindTable::~UnwindTable()
{
    dwarf_cfi_end(m_exceptionFrames);
    dwarf_end(m_dwarf.value_or(nullptr));
}

Dwarf_CFI *UnwindTable::debugFrames()
{
    if (!m_dwarf)
        m_dwarf = m_file->section(".debug_frame") || m_file->section(".zdebug_frame")
            ? dwarf_begin_elf(m_file->handle(), DWARF_C_READ, nullptr)
            : nullptr;
    return dwarf_getcfi(*m_dwarf);
}

UnwindRule UnwindTable::ruleAt(std::uint64_t elfAddress)
{
    Dwarf_Frame *found = nullptr;
    if (dwarf_cfi_addrframe(m_exceptionFrames, elfAddress, &found) != 0
        && dwarf_cfi_addrframe(debugFrames(), elfAddress, &found) != 0) {
        // The dynamic loader's first few instructions have no entry.
        constexpr std::uint64_t startCodeBytes = 64;
        return {elfAddress - m_file->entryAddress() < startCodeBytes ? UnwindRule::Kind::Outermost
                                                                     : UnwindRule::Kind::FramePointer};
    }
    const std::unique_ptr<Dwarf_Frame, void (*)(void *)> frame(found, &std::free);
    return ruleOfFrame(frame.get(), m_machine);
}

} // namespace corelane
