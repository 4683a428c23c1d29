#include "core/io/phasefiles.h"

#include "core/base/limits.h"
#include "core/io/cursor.h"
#include "core/io/filestamp.h"
#include "core/io/temporaryfolder.h"

#include <fstream>
#include <set>

// An attachment holds the master file and the two of definitions, each followed by a NUL, and then the events.
namespace corelane {
namespace {

constexpr AttachmentKind phasesAttachment{"phases"};
constexpr std::array<std::string_view, 4> phaseFileEndings{".otf", ".0.def", ".1.def", ".1.events"};

/// Some bytes, and then those of a stream.
class PrefixedStream final : public ByteStream {
public:
    PrefixedStream(std::string prefix, std::unique_ptr<ByteStream> rest)
        : m_prefix(std::move(prefix)), m_rest(std::move(rest))
    {
    }

private:
    std::size_t readSome(std::span<char> buffer) override
    {
        const std::size_t count = m_prefix.copy(buffer.data(), buffer.size(), m_used);
        m_used += count;
        return count > 0 ? count : m_rest->read(buffer);
    }

    std::string m_prefix;
    std::size_t m_used = 0;
    std::unique_ptr<ByteStream> m_rest;
};

void unpackPhaseTrace(ByteStream &content, const std::string &base, const Job &job)
{
    std::size_t part = 0;
    std::ofstream file(base + std::string(phaseFileEndings[0]), std::ios::binary);
    std::string block(std::size_t(1) << 20, '\0');
    while (const std::size_t count = content.read(block)) {
        job.checkStop();
        for (std::string_view rest(block.data(), count); !rest.empty() && file;) {
            const std::size_t end = part + 1 < phaseFileEndings.size() ? rest.find('\0') : std::string_view::npos;
            file << rest.substr(0, end) << std::flush;
            rest.remove_prefix(end == std::string_view::npos ? rest.size() : end + 1);
            if (file && end != std::string_view::npos)
                file = std::ofstream(base + std::string(phaseFileEndings.at(++part)), std::ios::binary);
        }
        if (!file)
            throw FileError(base, {}, "the recording's phases cannot be unpacked",
                            "Point TMPDIR at a folder with free space.");
    }
}

} // namespace

void attachPhaseTraces(const std::filesystem::path &recording, const std::filesystem::path &list)
{
    std::ifstream paths(list, std::ios::binary);
    std::set<std::string> seen;
    for (std::string events; std::getline(paths, events, '\0');) {
        const std::string base = events.substr(0, events.rfind(phaseFileEndings.back()));
        const auto isThere = [&](std::string_view ending) {
            std::error_code missing;
            return std::filesystem::is_regular_file(base + std::string(ending), missing);
        };
        if (!seen.insert(base).second || !std::ranges::all_of(phaseFileEndings, isThere) || stampOf(events).bytes == 0)
            continue;
        std::string prefix;
        for (const std::string_view ending : std::span(phaseFileEndings).first(3))
            prefix
                .append(readPrefix(*openFile(base + std::string(ending)),
                                   std::min(stampOf(base + std::string(ending)).bytes, limits::recordBytes)))
                .append(1, '\0');
        PrefixedStream content(std::move(prefix), openFile(events));
        appendAttachment(recording, phasesAttachment, content);
    }
}

void readPhaseTraces(Attachments &attachments, const std::function<void(const std::filesystem::path &)> &read,
                     const Job &job)
{
    const auto unpack = [&](ByteStream &content, std::uint32_t /*version*/) {
        const TemporaryFolder folder;
        if (!folder.isValid())
            throw Error("The recording's phases cannot be unpacked. Point TMPDIR at a writable folder.");
        const std::string base = folder.filePath("phases").toStdString();
        unpackPhaseTrace(content, base, job);
        read(base + ".otf");
    };
    attachments.read(phasesAttachment, unpack, job);
}

} // namespace corelane
