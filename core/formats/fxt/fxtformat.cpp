#include "core/formats/fxt/recordreader.h"
#include "core/import/format.h"
#include "core/io/streamwindow.h"

namespace corelane::fxt {
namespace {

constexpr std::string_view magicRecord("\x10\x00\x04\x46\x78\x54\x16\x00", wordBytes);
/// It holds blobs of up to 32 GiB, and nothing that is shown.
constexpr std::uint64_t largeRecordType = 15;

/// Returns how many whole records there are.
std::int64_t readRecords(const std::filesystem::path &file, RecordReader &reader, const Job &job)
{
    StreamWindow window(file, job, "Reading records");
    for (std::int64_t records = 0;; ++records) {
        const std::string_view first = window.peek(wordBytes);
        if (first.empty() && window.damage().empty())
            return records;
        const std::uint64_t offset = window.offset();
        const std::uint64_t header = first.size() == wordBytes ? Cursor(first).read<std::uint64_t>() : 0;
        const bool isLarge = bitsOf(header, 0, 3) == largeRecordType;
        const std::uint64_t size = bitsOf(header, 4, isLarge ? 35 : 15) * wordBytes;
        if (const std::string_view bytes = window.peek(isLarge ? 0 : size); size > 0 && bytes.size() == size)
            reader.read(bytes, offset);
        if (size == 0 || !window.skip(size)) {
            reader.importer.diagnostics.warn({"truncated", 1, offset},
                                             "the file is truncated or damaged here, so later records are missing",
                                             "Copy it again, after the recording has ended.");
            return records;
        }
    }
}

Trace readFxt(const std::vector<std::filesystem::path> &paths, const LoadOptions & /*options*/, const Job &job)
{
    // A second reading knows every idle thread from the start.
    for (std::set<std::uint64_t> idleKoids;;) {
        RecordReader reader(paths.front(), idleKoids);
        const std::int64_t records = readRecords(paths.front(), reader, job);
        if (!reader.learntIdleTooLate())
            return reader.finish(records, job);
    }
}

const Registered<Format> fxtFormat({
    .name = "fxt",
    .recognises = [](const Probe &probe) { return probe.head.starts_with(magicRecord); },
    .read = readFxt,
    .sourceFiles = onlyThatFile,
});

} // namespace
} // namespace corelane::fxt
