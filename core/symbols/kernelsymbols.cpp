#include "core/symbols/kernelsymbols.h"

#include "core/io/cursor.h"
#include "core/io/decompress.h"
#include "core/io/lines.h"
#include "core/io/textscanner.h"
#include "core/symbols/elffile.h"
#include "core/symbols/symbolstores.h"

#include <QFileInfo>
#include <elf.h>

namespace corelane {
namespace {

/// "snd_pcm" for "/lib/modules/6.1/snd-pcm.ko.xz" and for "[snd_pcm]".
std::string kernelModuleName(std::string_view path)
{
    std::string_view base = path.substr(path.rfind('/') + 1);
    base.remove_prefix(std::size_t(base.starts_with('[')));
    std::string name(base.substr(0, base.find_first_of(".]")));
    std::ranges::replace(name, '-', '_');
    return name;
}

} // namespace

std::string runningKernelBuildId()
{
    QFile file("/sys/kernel/notes");
    const std::string bytes = file.open(QIODevice::ReadOnly) ? file.readAll().toStdString() : "";
    const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
    for (Cursor notes(bytes, std::endian::native); notes.left() >= sizeof(Elf32_Nhdr);) {
        const auto nameBytes = notes.read<std::uint32_t>();
        const auto contentBytes = notes.read<std::uint32_t>();
        const auto type = notes.read<std::uint32_t>();
        const std::string_view name = notes.bytes(padded(nameBytes));
        const std::string_view content = notes.bytes(padded(contentBytes)).substr(0, contentBytes);
        if (type == NT_GNU_BUILD_ID && name.starts_with("GNU"))
            return buildIdText(content);
    }
    return {};
}

KernelSymbols::KernelSymbols(const Mapping &kernel, const SymbolSearch &search, const Job &job)
{
    if (!search.kallsyms.empty()) {
        if (!read(search.kallsyms))
            throw FileError(search.kallsyms, {}, "it lists no kernel symbols with addresses",
                            "Copy /proc/kallsyms as root, since other users see only zeros.");
        return;
    }
    // A stored copy is quicker to read, and the running kernel has the modules of this boot.
    const bool isRunning = !kernel.buildId.empty() && kernel.buildId == runningKernelBuildId();
    if (isRunning && std::filesystem::exists("/proc/modules") && read("/proc/kallsyms"))
        return;
    if (!read(storedKallsyms(kernel.buildId, search, job)) && isRunning)
        read("/proc/kallsyms");
}

bool KernelSymbols::read(const std::filesystem::path &file)
{
    if (file.empty() || !QFileInfo(file).isReadable())
        return false;
    m_text = readWhole(*openDecompressed(file), file).bytes;
    m_symbols.reserve(std::size_t(std::ranges::count(m_text, '\n')));
    for (std::string_view text = withoutByteOrderMark(m_text); !text.empty();) {
        TextScanner line(takeLine(text));
        Symbol symbol;
        if (!line.number(symbol.address, 16) || symbol.address == 0 || !line.skip(" ") || line.rest().size() < 3)
            continue;
        symbol.type = line.take(2).front();
        symbol.name = line.take(std::min(line.rest().find('\t'), line.rest().find(' ')));
        if (line.skipBlanks() && line.skip("["))
            symbol.module = line.take(line.rest().find(']'));
        m_symbols.push_back(symbol);
    }
    // Only the modules' symbols, at the end, are out of order.
    const auto unsorted = std::ranges::is_sorted_until(m_symbols, {}, &Symbol::address);
    std::ranges::sort(unsorted, m_symbols.end(), {}, &Symbol::address);
    std::ranges::inplace_merge(m_symbols, unsorted, {}, &Symbol::address);
    return !m_symbols.empty();
}

std::vector<std::string_view> KernelSymbols::symbolsAt(const Mapping &mapping,
                                                       std::span<const std::uint64_t> addresses) const
{
    const std::string module = mapping.path == kernelPath ? "" : kernelModuleName(mapping.path);
    const auto isCode = [&](const Symbol &symbol) {
        return symbol.module == module && std::string_view("TtWw").find(symbol.type) != std::string_view::npos;
    };
    // Each boot moves the kernel as a whole, which its anchor measures. A module must lie where it did.
    std::uint64_t shift = 0;
    if (module.empty()) {
        const auto anchor = std::ranges::find(m_symbols, mapping.symbol, &Symbol::name);
        if (anchor != m_symbols.end() && mapping.offset != 0)
            shift = anchor->address - mapping.offset;
        else if (m_symbols.empty())
            return {};
    } else {
        constexpr std::uint64_t paddingBytes = 256;
        const auto first = std::ranges::find_if(m_symbols, isCode);
        if (first == m_symbols.end() || first->address - mapping.start >= paddingBytes)
            return {};
    }
    // The choice among aliases is perf's: global, with the fewest underscores, and then the longest.
    const auto rankOf = [](const Symbol &symbol) {
        return std::tuple(symbol.type == 'T', symbol.type == 't', ~symbol.name.find_first_not_of('_'),
                          symbol.name.size());
    };
    std::vector<std::string_view> names;
    names.reserve(addresses.size());
    for (const std::uint64_t address : addresses) {
        // A symbol has no size, and reaches up to the next.
        const auto next = std::ranges::upper_bound(m_symbols, address + shift, {}, &Symbol::address);
        if (next == m_symbols.begin() || (next == m_symbols.end() && module.empty())) {
            names.emplace_back();
            continue;
        }
        const auto first = std::ranges::lower_bound(m_symbols, next[-1].address, {}, &Symbol::address);
        constexpr std::ptrdiff_t mostAliases = 1024;
        const Symbol &best = *std::ranges::max_element(first, first + std::min(next - first, mostAliases), {}, rankOf);
        names.push_back(isCode(best) ? best.name : "");
    }
    return names;
}

} // namespace corelane
