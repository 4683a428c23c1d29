#pragma once

#include "core/symbols/elffile.h"

#include <array>

struct Dwarf;
struct Dwarf_CFI_s;

namespace corelane {

/// The registers that unwinding needs, by their DWARF numbers.
struct Machine {
    static constexpr std::size_t registerCount = 33;

    std::uint8_t stackPointer = 0;
    std::uint8_t framePointer = 0;
    std::uint8_t returnAddress = 0;
    /// A bit for each register that a function must preserve for its caller.
    std::uint64_t preserved = 0;
    /// The bits of a return address that are no signature.
    std::uint64_t addressBits = UINT64_MAX;
};

constexpr Machine x86Machine{7, 6, 16, 0xf048};
constexpr Machine arm64Machine{31, 29, 30, 0x3ff80000, (std::uint64_t(1) << 48) - 1};

/// One operation of a DWARF expression.
struct UnwindOperation {
    std::uint8_t code = 0;
    std::uint64_t operand = 0;
    std::uint64_t secondOperand = 0;

    auto operator<=>(const UnwindOperation &) const = default;
};

/// How to get from the registers at one instruction to those of its caller.
struct UnwindRule {
    enum class Kind : std::uint8_t { Table, FramePointer, Outermost, Unknown };

    /// A register that is not listed keeps its value.
    struct Saved {
        std::uint8_t number = 0;
        /// Where it is saved, from the canonical frame address, unless there is an expression.
        std::uint64_t offset = 0;
        std::vector<UnwindOperation> expression;

        auto operator<=>(const Saved &) const = default;
    };

    Kind kind = Kind::Unknown;
    /// Its caller was interrupted, and made no call.
    bool isSignalFrame = false;
    /// Gives the canonical frame address, which is the caller's stack pointer.
    std::vector<UnwindOperation> frameAddress;
    std::vector<Saved> saved;

    auto operator<=>(const UnwindRule &) const = default;
};

/// A binary's `.eh_frame` and `.debug_frame`, read by libdw. A damaged one can crash that, so this is for use within
/// `runInChild`.
class UnwindTable {
public:
    /// `file` must be mapped.
    UnwindTable(std::unique_ptr<ElfFile> file, const Machine &machine);
    ~UnwindTable();
    UnwindTable(const UnwindTable &) = delete;
    UnwindTable &operator=(const UnwindTable &) = delete;

    [[nodiscard]] const ElfFile &file() const { return *m_file; }
    /// Code that the table leaves out is taken to keep a frame pointer.
    [[nodiscard]] UnwindRule ruleAt(std::uint64_t elfAddress);

private:
    Dwarf_CFI_s *debugFrames();

    std::unique_ptr<ElfFile> m_file;
    Machine m_machine;
    Dwarf_CFI_s *m_exceptionFrames;
    /// Opened only when it is needed, as that inflates all debug sections.
    std::optional<Dwarf *> m_dwarf;
};

} // namespace corelane
