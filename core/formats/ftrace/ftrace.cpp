#include "core/formats/folded/reader.h"
#include "core/formats/ftrace/systrace.h"
#include "core/formats/ftrace/text.h"
#include "core/formats/ftrace/tracedat.h"
#include "core/import/format.h"
#include "core/io/decompress.h"
#include "core/io/inflation.h"

namespace corelane::ftrace {
namespace {

/// `atrace -z` writes the line `TRACE:`, perhaps after a few of progress, and then zlib data. 0 for any other file.
std::size_t startOfPackedText(std::string_view head)
{
    for (const std::string_view line : {"TRACE:\n", "TRACE:\r\n"}) {
        const std::size_t at = head.substr(0, 1000).find(line);
        const std::string_view data = at == std::string_view::npos ? "" : head.substr(at + line.size());
        if (data.size() > 1 && data[0] == '\x78' && (0x7800 + std::uint8_t(data[1])) % 31 == 0 && data[1] != ' ')
            return at + line.size();
    }
    return 0;
}

void decodeFtrace(const std::filesystem::path &file, Importer &importer, const Job &job)
{
    const std::string head = readPrefix(*openDecompressed(file), 1024);
    std::unique_ptr<ByteStream> content = openDecompressed(file);
    if (isTraceDat(head)) {
        readTraceDat(file, importer, job);
    } else if (const std::size_t start = startOfPackedText(head)) {
        std::ignore = readPrefix(*content, start);
        readText(*limitInflation(inflateStream(std::move(content), DeflateWrapper::Zlib), file), file, importer, job);
    } else if (!isHtmlPage(head)) {
        readText(*content, file, importer, job);
    } else if (readText(*systraceText(std::move(content), file), file, importer, job).events == 0) {
        throw FileError(file, {}, "this HTML page holds no ftrace events", "Open a page that systrace wrote.");
    }
    importer.counts = {{"switches", importer.schedule.switches()}, {"wakeups", importer.schedule.wakes()}};
    importer.countSlices();
    importer.counts.push_back({"lost", importer.schedule.lostEvents()});
}

Trace readFtrace(const std::vector<std::filesystem::path> &paths, const LoadOptions & /*options*/, const Job &job)
{
    return importFile(
        paths.front(), [&](Importer &importer) { decodeFtrace(paths.front(), importer, job); }, job);
}

bool recognisesFtrace(const Probe &probe)
{
    // A systrace page starts with megabytes of viewer, so any page has to be tried.
    if (isHtmlPage(probe.head))
        return !folded::startsWithStack(probe.head) || probe.head.find("</") != std::string::npos;
    return isTraceDat(probe.head) || startOfPackedText(probe.head) > 0 || isText(probe.head);
}

const Registered<Format> ftraceFormat({
    .name = "ftrace",
    .order = Signature::Text,
    .recognises = recognisesFtrace,
    .read = readFtrace,
    .sourceFiles = onlyThatFile,
});

} // namespace
} // namespace corelane::ftrace
