#include "core/formats/otf/textfile.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/otf/assemble.h"
#include "core/io/byteordermark.h"
#include "core/io/decompress.h"
#include "core/io/inflation.h"

namespace corelane::otf {
namespace {

constexpr Damage corruptStream{"the compressed data is corrupt, so what followed is missing",
                               "Copy the trace again from where it was recorded."};
constexpr Damage loneReturns{"lines end in a lone CR, so they were not read",
                             "Save the file with LF or CRLF line ends."};

/// The OTF library never finishes a zlib stream: it stops after a flush.
bool endsInSyncFlush(const std::filesystem::path &file)
{
    constexpr std::string_view flush("\0\0\xff\xff", 4);
    std::error_code failure;
    const std::uintmax_t size = std::filesystem::file_size(file, failure);
    return !failure && size >= flush.size() && readPrefix(*openFile(file, size - flush.size()), flush.size()) == flush;
}

} // namespace

std::optional<std::filesystem::path> findPart(const std::filesystem::path &plain)
{
    for (const char *ending : {"", ".z"}) {
        std::error_code ignored;
        if (std::filesystem::path file = plain.native() + ending; std::filesystem::is_regular_file(file, ignored))
            return file;
    }
    return std::nullopt;
}

void readLineBlocks(const std::filesystem::path &file, DamageLog &damage, const Job &job,
                    const std::function<void(std::string_view, std::uint64_t)> &consume,
                    const std::function<void(std::uint64_t)> &onProgress)
{
    const std::unique_ptr<ByteStream> stream = file.extension() == ".z"
        ? limitInflation(inflateStream(openFile(file), DeflateWrapper::Zlib), file)
        : openDecompressed(file);
    std::string block(std::size_t(64) << 10, '\0');
    std::size_t kept = 0;
    std::uint64_t offset = 0;
    std::uint64_t reported = 0;
    try {
        while (const std::size_t count = stream->read(std::span(block).subspan(kept))) {
            job.checkStop();
            const std::string_view filled(block.data(), kept + count);
            const std::string_view whole = filled.substr(0, filled.rfind('\n') + 1);
            const std::string_view lines = offset == 0 ? withoutByteOrderMark(whole) : whole;
            consume(lines, offset + whole.size() - lines.size());
            offset += whole.size();
            kept = filled.size() - whole.size();
            std::memmove(block.data(), block.data() + whole.size(), kept);
            if (kept >= limits::recordBytes)
                throw FileError(file, offset, "a line is longer than " + formatBytes(limits::recordBytes),
                                "Check that this file belongs to the trace.");
            if (kept == block.size())
                block.resize(2 * kept);
            if (onProgress)
                onProgress(stream->sourcePosition() - std::exchange(reported, stream->sourcePosition()));
        }
    } catch (const DamagedStream &cause) {
        const bool isCut = std::string_view(cause.what()).ends_with("truncated");
        if (!isCut || !endsInSyncFlush(file)) {
            damage.note(isCut ? truncatedFile : corruptStream, file, offset);
            return;
        }
    }
    const std::string_view rest(block.data(), kept);
    if (const std::size_t last = rest.find_last_not_of(" \t\r"); last != std::string_view::npos)
        damage.note(rest.find('\r') < last ? loneReturns : truncatedFile, file, offset);
}

} // namespace corelane::otf
