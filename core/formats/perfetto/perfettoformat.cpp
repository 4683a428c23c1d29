#include "core/base/text.h"
#include "core/formats/perfetto/packetreader.h"
#include "core/formats/perfetto/wire.h"
#include "core/import/format.h"
#include "core/import/merge/merge.h"
#include "core/io/decompress.h"
#include "core/io/filestamp.h"
#include "core/io/inflation.h"
#include "core/io/streamwindow.h"

#include <set>

namespace corelane::perfetto {
namespace {

/// Field 1, with a length.
constexpr char packetTag = '\x0a';
constexpr std::size_t longestHead = 1 + protozero::max_varint_length;
constexpr int deepestCompression = 4;
/// Each costs another reading of the file.
constexpr std::size_t mostMachines = 64;

struct PacketHead {
    std::size_t ownBytes = 0;
    /// Just over the limit stands for all that are.
    std::size_t length = 0;

    [[nodiscard]] std::size_t total() const { return ownBytes + length; }
};

std::optional<PacketHead> packetHeadOf(std::string_view bytes)
{
    if (!bytes.starts_with(packetTag))
        return std::nullopt;
    try {
        const char *at = bytes.data() + 1;
        const std::uint64_t length = protozero::decode_varint(&at, bytes.data() + bytes.size());
        return PacketHead{std::size_t(at - bytes.data()), std::min<std::uint64_t>(length, limits::recordBytes + 1)};
    } catch (const protozero::exception &) {
        return std::nullopt;
    }
}

/// There is no magic number, and a text may start with a line feed too.
bool recognisesPerfetto(const Probe &probe)
{
    // An empty packet is valid, but proves little.
    std::string_view rest = probe.head;
    std::optional<PacketHead> head = packetHeadOf(rest);
    for (; head && head->length == 0; head = packetHeadOf(rest))
        rest.remove_prefix(head->total());
    if (!head || head->length > limits::recordBytes)
        return rest.empty() && !probe.head.empty();
    const Job job;
    StreamWindow window(probe.path, job);
    window.skip(probe.head.size() - rest.size());
    const std::string_view bytes = window.peek(head->total() + 1);
    return (bytes.size() == head->total() || (bytes.size() > head->total() && bytes.back() == packetTag))
        && decodePacket(bytes.substr(head->ownBytes, head->length));
}

/// Reads the packets of one machine, and adds any others that it meets to `machines`.
class FileReading {
public:
    FileReading(const std::filesystem::path &file, std::uint32_t machine, std::set<std::uint32_t> &machines,
                EventSchema &schema, Importer &importer, const Job &job)
        : m_file(file), m_job(job), m_machine(machine), m_machines(machines), m_importer(importer),
          m_reader(importer, schema)
    {
    }

    void read()
    {
        StreamWindow window(m_file, m_job, "Reading packets");
        while (const std::optional<PacketHead> head = packetHeadOf(window.peek(longestHead))) {
            m_offset = window.offset();
            const std::string_view bytes = window.peek(head->total());
            if (bytes.size() < head->total())
                break;
            if (head->length > limits::recordBytes)
                refuseLength();
            m_inflatedBytes = 0;
            readPacket(bytes.substr(head->ownBytes), 0);
            m_allInflatedBytes += m_inflatedBytes;
            checkInflation(m_file, std::min(m_offset + head->total(), m_fileBytes), m_allInflatedBytes);
            window.skip(head->total());
        }
        if (!window.peek(1).empty() || !window.damage().empty()) {
            m_importer.schedule.stopCoresAtTheirLastEvents();
            m_importer.diagnostics.warn({"truncated", 1, window.offset()},
                                        "the file is truncated or damaged here, so later packets are missing",
                                        "Copy it again, after the recording has ended.");
        }
        m_reader.finish(m_packets, m_job);
    }

private:
    [[noreturn]] void refuseLength() const
    {
        throw FileError(m_file, m_offset, "a packet holds more than " + formatBytes(limits::recordBytes),
                        "Check that the file is not damaged.");
    }

    /// Finding each costs an exception, so a small file that unpacks to millions would take minutes.
    void skipMalformed()
    {
        constexpr std::int64_t mostMalformed = 100'000;
        if (++m_malformed > mostMalformed)
            throw FileError(m_file, m_offset, "more than " + formatCount(mostMalformed) + " packets do not parse",
                            "Check that the file is not damaged.");
        m_importer.diagnostics.note(malformedPacket, m_offset, m_machine == 0 ? 1 : 0);
    }

    void readPacket(std::string_view bytes, int depth)
    {
        const std::optional<Packet> packet = decodePacket(bytes);
        const bool isWrapper = packet && packet->compressed;
        const std::uint32_t machine = packet ? packet->machine : 0;
        m_packets += isWrapper || machine != m_machine ? 0 : 1;
        if (!packet || (isWrapper && (depth == deepestCompression || !readCompressed(*packet, depth + 1))))
            skipMalformed();
        else if (!isWrapper && machine == m_machine)
            m_reader.apply(*packet, m_offset);
        else if (m_machines.insert(machine); m_machines.size() > mostMachines)
            m_importer.diagnostics.fail("it holds more than " + formatCount(mostMachines, "machine"),
                                        "Record them apart.");
    }

    bool readCompressed(const Packet &wrapper, int depth)
    {
        m_job.checkStop();
        const std::unique_ptr<ByteStream> stream = wrapper.isZstd
            ? zstdStream(openMemory(*wrapper.compressed))
            : inflateStream(openMemory(*wrapper.compressed), DeflateWrapper::Zlib);
        std::string inflated;
        try {
            while (const std::size_t count = stream->read(m_block)) {
                m_inflatedBytes += count;
                if (m_inflatedBytes > limits::recordBytes)
                    refuseLength();
                inflated.append(m_block.data(), count);
            }
        } catch (const DamagedStream &) {
            return false;
        }
        for (std::string_view rest = inflated; !rest.empty();) {
            const std::optional<PacketHead> head = packetHeadOf(rest);
            if (!head || head->total() > rest.size())
                return false;
            readPacket(rest.substr(head->ownBytes, head->length), depth);
            rest.remove_prefix(head->total());
        }
        return true;
    }

    const std::filesystem::path &m_file;
    const Job &m_job;
    std::uint32_t m_machine;
    std::set<std::uint32_t> &m_machines;
    Importer &m_importer;
    PacketReader m_reader;
    std::vector<char> m_block = std::vector<char>(std::size_t(64) << 10);
    std::int64_t m_packets = 0;
    std::int64_t m_malformed = 0;
    /// Of the outermost packet, with all that is compressed inside it.
    std::uint64_t m_offset = 0;
    std::size_t m_inflatedBytes = 0;
    std::uint64_t m_allInflatedBytes = 0;
    std::uint64_t m_fileBytes = stampOf(m_file).bytes;
};

Trace readPerfetto(const std::vector<std::filesystem::path> &paths, const LoadOptions & /*options*/, const Job &job)
{
    std::set<std::uint32_t> machines{0};
    std::vector<MergeInput> inputs;
    // The set grows as the first is read.
    for (const std::uint32_t machine : machines) {
        EventSchema schema;
        const auto decode = [&](Importer &importer) {
            FileReading(paths.front(), machine, machines, schema, importer, job).read();
        };
        inputs.push_back({.trace = importFile(paths.front(), decode, job), .name = fmt::format("machine {}", machine)});
        if (schema.cameLate()) {
            inputs.back().trace = {};
            inputs.back().trace = importFile(paths.front(), decode, job);
        }
        if (machine != 0)
            inputs.back().machine = machine;
    }
    return mergeTraces(std::move(inputs), job);
}

const Registered<Format> perfettoFormat({
    .name = "perfetto",
    .order = Signature::Structure,
    .recognises = recognisesPerfetto,
    .read = readPerfetto,
    .sourceFiles = onlyThatFile,
});

} // namespace
} // namespace corelane::perfetto
