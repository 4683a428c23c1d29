#include "core/symbols/gotable.h"

#include "core/io/cursor.h"

#include <numeric>

namespace corelane {

std::vector<std::string> goFunctionsAt(const ElfFile &file, std::span<const std::uint64_t> addresses)
try {
    std::vector<std::string> functions(addresses.size());
    const std::optional<ElfSection> section = addresses.empty() ? std::nullopt : file.section(".gopclntab");
    const std::optional<ElfSection> code = section ? file.section(".text") : std::nullopt;
    if (!section || !code)
        return functions;
    const std::string table = file.bytes(section->fileOffset, section->size);
    const auto at = [&](std::uint64_t offset) {
        Cursor cursor(table);
        cursor.bytes(offset);
        return cursor;
    };
    // A magic number and the size of a pointer are followed by eight words.
    const auto word = [&](std::uint64_t index) { return at(8 + 8 * index).read<std::uint64_t>(); };
    if ((at(0).read<std::uint32_t>() | 1) != 0xfffffff1 || at(7).read<std::uint8_t>() != 8
        || word(0) > table.size() / 8)
        return functions;
    const std::uint64_t start = word(2) != 0 ? word(2) : code->address;
    const std::uint64_t names = word(3);
    const std::uint64_t index = word(7);
    // The index has each function's start and the place of its record, and then the end of the last.
    std::vector<std::uint32_t> numbers(word(0) + 1);
    std::iota(numbers.begin(), numbers.end(), 0);
    for (std::size_t wanted = 0; wanted < addresses.size(); ++wanted) {
        const auto next = std::ranges::partition_point(numbers, [&](std::uint64_t number) {
            return start + at(index + 8 * number).read<std::uint32_t>() <= addresses[wanted];
        });
        if (next == numbers.begin() || next == numbers.end())
            continue;
        const std::uint64_t record = index + at(index + 8 * std::uint64_t(next[-1]) + 4).read<std::uint32_t>();
        constexpr std::size_t longestName = 1024;
        const std::string_view name = at(names + at(record + 4).read<std::uint32_t>()).rest().substr(0, longestName);
        functions[wanted] = name.substr(0, name.find('\0'));
    }
    return functions;
} catch (const Overrun &) {
    return std::vector<std::string>(addresses.size());
}

} // namespace corelane
