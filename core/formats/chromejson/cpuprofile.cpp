#include "core/import/format.h"
#include "core/import/jsonsamples.h"
#include "core/io/decompress.h"
#include "core/io/lines.h"

#include <QByteArray>
#include <fmt/format.h>

// What `node --cpu-prof` and Chrome's DevTools save is the `cpuProfile` of one trace event, in a file by itself.
namespace corelane::chromejson {
namespace {

bool isCpuProfile(const Probe &probe)
{
    const std::string_view head = withoutByteOrderMark(probe.head);
    const QByteArray start = QByteArray(head.data(), qsizetype(head.size())).left(256).simplified().replace(" ", "");
    return start.startsWith(R"({"nodes":[{)") && head.find("\"callFrame\"") != std::string_view::npos;
}

void decodeCpuProfile(const std::filesystem::path &file, Importer &importer)
{
    const std::string text = readWhole(*openDecompressed(file), file).bytes;
    // The file names no thread, so its start tells it from the profiles of the same program's workers.
    const std::size_t start = std::min(text.find(R"("startTime")"), text.size());
    const ThreadIndex thread = importer.threads.thread(1, importer.threads.idNamed(text.substr(start, 40)));
    importer.threads.setName(thread, "JavaScript", InfoSource::Declared);
    importer.clocks.push_back({SystemClock::Monotonic});
    importer.samples.weighByTime();
    if (!JsonSampleDecoder(importer).readV8Event(
            {}, 0, thread, fmt::format(R"("data":{{"cpuProfile":{}}})", withoutByteOrderMark(text))))
        importer.diagnostics.fail("this V8 profile is truncated or no valid JSON",
                                  "Record again, and let the program end normally.");
}

const Registered<Format> cpuProfileFormat({
    .name = "cpuprofile",
    .order = Signature::Magic,
    .recognises = isCpuProfile,
    .read =
        [](const std::vector<std::filesystem::path> &paths, const LoadOptions & /*options*/, const Job &job) {
            return importFile(
                paths.front(), [&](Importer &importer) { decodeCpuProfile(paths.front(), importer); }, job);
        },
    .sourceFiles = onlyThatFile,
});

} // namespace
} // namespace corelane::chromejson
