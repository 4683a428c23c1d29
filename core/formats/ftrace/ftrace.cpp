#include "core/formats/folded/reader.h"
#include "core/formats/ftrace/systrace.h"
#include "core/formats/ftrace/text.h"
#include "core/formats/ftrace/tracedat.h"
#include "core/import/format.h"
#include "core/io/decompress.h"

namespace corelane::ftrace {
namespace {

Trace readFtrace(const std::vector<std::filesystem::path> &paths, const LoadOptions & /*options*/, const Job &job)
{
    const std::filesystem::path &file = paths.front();
    const std::string head = readPrefix(*openDecompressed(file), 1024);
    TraceBuilder builder(file);
    if (isTraceDat(head))
        readTraceDat(file, builder, job);
    else if (!isHtmlPage(head))
        readText(*openDecompressed(file), file, builder, job);
    else if (readText(*systraceText(openDecompressed(file), file), file, builder, job).events == 0)
        throw FileError(file, {}, "this HTML page holds no ftrace events", "Open a page that systrace wrote.");
    Trace trace = builder.finish(job);
    trace.counts = {{"switches", builder.schedule.switches()},
                    {"wakeups", builder.schedule.wakes()},
                    {"slices", builder.slices.size()},
                    {"lost", builder.schedule.lostEvents()}};
    return trace;
}

bool recognisesFtrace(const Probe &probe)
{
    // A systrace page starts with megabytes of viewer, so any page has to be tried.
    if (isHtmlPage(probe.head))
        return !folded::startsWithStack(probe.head) || probe.head.find("</") != std::string::npos;
    return isTraceDat(probe.head) || isText(probe.head);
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
