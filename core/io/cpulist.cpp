#include "core/io/cpulist.h"

#include "core/base/limits.h"
#include "core/io/textscanner.h"

namespace corelane {

std::set<std::int64_t> parseCpuList(std::string_view text)
{
    std::set<std::int64_t> cpus;
    TextScanner scanner(text);
    std::size_t named = 0;
    do {
        const auto first = TextScanner::whole<std::int64_t>(scanner.digitText());
        const auto last = scanner.skip("-") ? TextScanner::whole<std::int64_t>(scanner.digitText()) : first;
        if (!first || !last || *last >= std::int64_t(limits::cores) || named > limits::cores)
            return {};
        for (std::int64_t cpu = *first; cpu <= *last; ++cpu, ++named)
            cpus.insert(cpu);
    } while (scanner.skip(","));
    scanner.skip("\n");
    return scanner.rest().empty() ? cpus : std::set<std::int64_t>();
}

} // namespace corelane
