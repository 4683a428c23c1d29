#include "core/formats/perf/container.h"

#include "core/base/damagelog.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/perf/header.h"
#include "core/formats/perf/sparsefile.h"
#include "core/io/inflation.h"

#include <fmt/format.h>
#include <zstd.h>

#include <cstring>

namespace corelane::perf {
namespace {

constexpr std::size_t recordHeadBytes = 8;
constexpr std::size_t mostEvents = 65'536;
constexpr std::string_view recordAgain = "Record again, and let perf end by itself or with Ctrl+C.";
constexpr Damage damagedRecord{"a damaged record was skipped", {}, "malformed_record"};

/// Nothing past this point of a file can be trusted. The text is the cause.
class BrokenRecords : public Error {
public:
    explicit BrokenRecords(const std::string &cause, std::string_view advice = recordAgain)
        : Error(cause), nextStep(advice)
    {
    }

    std::string_view nextStep;
};

/// The size of the record that `bytes` start with, if they hold its head.
std::size_t recordSize(std::string_view bytes, std::endian order)
{
    if (bytes.size() < recordHeadBytes)
        return recordHeadBytes;
    const auto size = Cursor(bytes.substr(6), order).read<std::uint16_t>();
    if (size < recordHeadBytes)
        throw BrokenRecords(fmt::format("a record claims a size of {}", size));
    return size;
}

[[gnu::always_inline]] inline Record recordIn(std::string_view bytes, std::endian order)
{
    Cursor head(bytes, order);
    return {RecordType(head.read<std::uint32_t>()), head.read<std::uint16_t>(),
            Cursor(bytes.substr(recordHeadBytes), order)};
}

/// Reads the features and records of one file.
class RecordWalk {
public:
    RecordWalk(const std::filesystem::path &file, const Header &header, const Content &content, const Job &job)
        : m_file(file), m_window(file, job, "Reading records"), m_header(header), m_content(content), m_job(job)
    {
    }

    /// They lie at the end, so going there in a `window` of their own keeps the progress from jumping.
    void readFeatures(StreamWindow &window)
    {
        constexpr std::uint64_t entryBytes = 16;
        // In the order of the file, since a compressed one cannot go back cheaply.
        std::vector<std::pair<Feature, Section>> wanted;
        std::uint64_t end = m_header.data.end();
        try {
            const std::string entries =
                contentOf({m_header.data.end(), m_header.features.count() * entryBytes}, window);
            Cursor table(entries, m_header.order);
            for (std::size_t bit = 0; bit < m_header.features.size(); ++bit) {
                const Section section = m_header.features[bit] ? readSection(table) : Section();
                end = std::max(end, section.end());
                if (m_header.features[bit]
                    && (bit <= std::size_t(Feature::EventNames) || Feature(bit) == Feature::CpuCapabilities))
                    wanted.emplace_back(Feature(bit), section);
            }
        } catch (const Overrun &) {
            m_lacksFeatures = true;
        }
        for (const auto &[feature, section] : wanted) {
            try {
                m_content.onFeature(feature, Cursor(contentOf(section, window), m_header.order));
            } catch (const Overrun &) {
                m_lacksFeatures = true;
            }
        }
        m_content.attachments = Attachments(m_file, end, m_job);
    }

    /// Returns the number of the record that would come next.
    std::uint64_t readRecords(RecordPlace from, std::vector<std::string> &warnings)
    {
        m_number = from.number;
        m_offset = std::max(from.offset, m_header.data.offset);
        const std::uint64_t end = m_header.data.size == 0 ? UINT64_MAX : m_header.data.end();
        const auto warn = [&](std::optional<std::uint64_t> offset, const std::string &cause,
                              std::string_view nextStep = recordAgain) {
            warnings.push_back(fileMessage(m_file, offset, cause, nextStep));
        };
        try {
            walkTo(end);
        } catch (const BrokenRecords &broken) {
            warn(m_offset, fmt::format("the recording is truncated: {}, so it is read up to here", broken.what()),
                 broken.nextStep);
        }
        if (!m_header.isPipe && (m_header.data.size == 0 || m_reachedFileEnd))
            warn({},
                 fmt::format("the recording is incomplete, because {}: its end, build IDs and tracepoint layouts are "
                             "missing",
                             m_header.data.size == 0 ? "perf did not finish it" : "the file was cut short"));
        else if (m_lacksFeatures)
            warn(end, "the recording is incomplete: the build IDs or tracepoint layouts are cut short or damaged");
        m_damage.appendTo(warnings);
        return m_number;
    }

private:
    std::string_view nextBytes(std::size_t count)
    {
        if (m_sparse)
            return m_sparse->bytesAt(m_offset, count);
        m_window.seek(m_offset);
        return m_window.peek(count);
    }

    /// False unless the next record is a large sample, of which the start was enough.
    bool takeStartOfSample(std::size_t size)
    {
        constexpr std::size_t startBytes = 768;
        if (m_number % 1024 == 0) {
            m_job.checkStop();
            m_job.report("Reading records", m_offset, m_sparse->size());
        }
        const std::string_view bytes = m_content.wantsStackDumps || size <= startBytes ? "" : nextBytes(startBytes);
        if (bytes.size() < startBytes)
            return false;
        Record record = recordIn(bytes, m_header.order);
        if (record.type != RecordType::Sample)
            return false;
        record.omittedBytes = size - startBytes;
        try {
            deliver(record);
        } catch (const Overrun &) {
            --m_number;
            return false;
        }
        return true;
    }

    void walkTo(std::uint64_t end)
    {
        if (!m_header.isPipe && m_content.events.hasStackDumps() && byteOrderOf(readPrefix(*openFile(m_file), 8)))
            m_sparse.emplace(m_file, m_content.wantsStackDumps);
        while (m_offset < end) {
            const std::size_t size = recordSize(nextBytes(recordHeadBytes), m_header.order);
            if (m_sparse && size <= std::min(end, m_sparse->size()) - m_offset && takeStartOfSample(size)) {
                m_offset += size;
                continue;
            }
            const std::string_view bytes = nextBytes(size);
            m_reachedFileEnd = bytes.size() < size;
            if (m_reachedFileEnd && !m_window.damage().empty())
                throw BrokenRecords(m_window.damage());
            if (bytes.empty())
                break;
            if (m_reachedFileEnd && bytes.starts_with("[ perf "))
                throw BrokenRecords("perf's own messages follow", "When perf writes to a pipe, keep its stderr apart.");
            if (m_reachedFileEnd || size > end - m_offset)
                throw BrokenRecords("a record passes the end");
            const std::uint64_t following = takeRecord(recordIn(bytes, m_header.order), m_offset + size);
            m_offset += size + following;
        }
        if (m_inflatedBytes > 0)
            throw BrokenRecords("the compressed data ends inside a record",
                                "perf -z can leave its last block unwritten, which costs a few samples at the end.");
    }

    /// Returns how many bytes follow the record outside its size.
    std::uint64_t takeRecord(Record record, std::uint64_t recordEnd)
    {
        std::uint64_t following = 0;
        try {
            if (record.type == RecordType::Compressed) {
                inflate(record.body.rest());
            } else if (record.type == RecordType::Compressed2) {
                inflate(record.body.bytes(record.body.read<std::uint64_t>()));
            } else if (record.type == RecordType::TracingData) {
                following = record.body.read<std::uint32_t>();
                m_content.onFeature(
                    Feature::TracingData,
                    tailOf({recordEnd, following}, std::min<std::uint64_t>(following, limits::recordBytes)));
            } else if (record.type == RecordType::Auxtrace) {
                following = record.body.read<std::uint64_t>();
                tailOf({recordEnd, following}, 1);
            } else {
                deliver(record);
            }
        } catch (const Overrun &) {
            m_damage.note(damagedRecord, m_file, m_offset);
        }
        return following;
    }

    /// The last `count` bytes of `section`, which must all be in the file.
    Cursor tailOf(Section section, std::size_t count)
    {
        m_window.seek(section.end() - count);
        const std::string_view bytes = m_window.peek(count);
        if (bytes.size() < count)
            throw BrokenRecords("the data of a record passes the end");
        return Cursor(bytes, m_header.order);
    }

    void deliver(Record record)
    {
        if (record.type == RecordType::HeaderAttr) {
            try {
                if (m_content.events.size() >= mostEvents)
                    throw FileError(m_file, m_offset, "it describes more than " + formatCount(mostEvents, "event"),
                                    recordAgain);
                m_content.events.add(record.body, m_header.order);
            } catch (const Overrun &) {
                throw FileError(m_file, m_offset, "the description of an event is damaged", recordAgain);
            }
            m_content.events.addIds(m_content.events.size() - 1, record.body);
        } else if (record.type == RecordType::HeaderFeature) {
            const auto feature = Feature(record.body.read<std::uint64_t>());
            m_content.onFeature(feature, record.body);
        } else {
            // Compressed records need all before them, and so does a pipe, which brings its attrs along.
            record.place = {m_number++, m_header.isPipe || !m_inflated.empty() ? 0 : m_offset};
            m_content.onRecord(record);
        }
    }

    /// All pieces form one stream, and a record may straddle them.
    void inflate(std::string_view piece)
    {
        m_inflated.resize(std::size_t(256) << 10);
        ZSTD_inBuffer input{piece.data(), piece.size(), 0};
        for (bool isFull = true; isFull || input.pos < input.size;) {
            m_job.checkStop();
            ZSTD_outBuffer output{m_inflated.data(), m_inflated.size(), m_inflatedBytes};
            const std::size_t status = ZSTD_decompressStream(m_zstd.get(), &output, &input);
            if (ZSTD_isError(status) != 0)
                throw BrokenRecords(fmt::format("the compressed data is corrupt ({})", ZSTD_getErrorName(status)));
            checkInflation(m_file, m_sparse ? m_offset + piece.size() : m_window.filePosition(), m_allInflatedBytes);
            isFull = output.pos == output.size;
            const std::string_view rest = deliverWhole({m_inflated.data(), output.pos});
            m_inflatedBytes = rest.size();
            std::memmove(m_inflated.data(), rest.data(), rest.size());
        }
    }

    /// Returns the part of a record that is left over.
    std::string_view deliverWhole(std::string_view bytes)
    {
        for (std::size_t size = 0; (size = recordSize(bytes, m_header.order)) <= bytes.size();) {
            // The copies of the stack in a tight loop's samples are all alike, so they shrink beyond any limit.
            constexpr std::size_t mostCounted = 1024;
            const Record record = recordIn(bytes.substr(0, size), m_header.order);
            m_allInflatedBytes += record.type == RecordType::Sample ? std::min(size, mostCounted) : size;
            try {
                deliver(record);
            } catch (const Overrun &) {
                m_damage.note(damagedRecord, m_file, m_offset);
            }
            bytes.remove_prefix(size);
        }
        return bytes;
    }

    const std::filesystem::path &m_file;
    StreamWindow m_window;
    /// Takes the window's place in an uncompressed file with stack dumps.
    std::optional<SparseFile> m_sparse;
    const Header &m_header;
    const Content &m_content;
    const Job &m_job;
    /// Of the record being read, or of the compressed one that holds it.
    std::uint64_t m_offset = 0;
    std::uint64_t m_number = 0;
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> m_zstd{ZSTD_createDCtx(), &ZSTD_freeDCtx};
    std::vector<char> m_inflated;
    std::size_t m_inflatedBytes = 0;
    std::uint64_t m_allInflatedBytes = 0;
    bool m_reachedFileEnd = false;
    bool m_lacksFeatures = false;
    DamageLog m_damage;
};

} // namespace

std::vector<std::filesystem::path> filesOfRecording(const std::filesystem::path &path)
{
    std::error_code missing;
    if (!std::filesystem::is_directory(path, missing))
        return {path};
    std::vector files{path / "data"};
    for (int writer = 0; std::filesystem::is_regular_file(path / fmt::format("data.{}", writer), missing); ++writer)
        files.push_back(path / fmt::format("data.{}", writer));
    return files;
}

std::vector<std::string> readContainer(const std::filesystem::path &path, const Content &content, const Job &job,
                                       RecordPlace from)
{
    const std::vector<std::filesystem::path> files = filesOfRecording(path);
    StreamWindow window(files.front(), job);
    Header header;
    try {
        header = readHeader(window, content.events);
    } catch (const Overrun &) {
        throw FileError(files.front(), window.offset(), "the header of this perf.data is cut short or damaged",
                        recordAgain);
    }
    constexpr std::size_t folderFeature = 24;
    if (header.features[folderFeature] && files.front() == path)
        throw FileError(path, {}, "this is one part of a recording by `perf record --threads`", "Open its folder.");

    std::vector<std::string> warnings;
    RecordWalk walk(files.front(), header, content, job);
    if (header.data.size > 0)
        walk.readFeatures(window);
    std::uint64_t number = walk.readRecords(from.offset == 0 ? RecordPlace() : from, warnings);
    if (content.events.size() == 0)
        throw FileError(path, header.data.offset, "this perf.data describes no event", recordAgain);

    const Header onlyRecords{.order = header.order, .isPipe = true};
    for (const std::filesystem::path &file : std::span(files).subspan(1))
        number = RecordWalk(file, onlyRecords, content, job).readRecords({number}, warnings);
    return warnings;
}

} // namespace corelane::perf
