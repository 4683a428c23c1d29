#include "core/formats/otf/textfile.h"

#include "core/formats/otf/assemble.h"
#include "core/io/decompress.h"
#include "core/io/filestamp.h"
#include "core/io/inflation.h"
#include "core/io/lines.h"

namespace corelane::otf {
namespace {

constexpr Damage corruptStream{"the compressed data is corrupt, so what followed is missing",
                               "Copy the trace again from where it was recorded.", "corrupt_stream"};

/// The OTF library never finishes a zlib stream: it stops after a flush.
bool endsInSyncFlush(const std::filesystem::path &file)
{
    constexpr std::string_view flush("\0\0\xff\xff", 4);
    const std::uint64_t size = stampOf(file).bytes;
    return size >= flush.size() && readPrefix(*openFile(file, size - flush.size()), flush.size()) == flush;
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
    PieceReader pieces(*stream, file);
    std::vector<char> buffer;
    std::uint64_t reported = 0;
    for (std::string_view lines = pieces.next(buffer); !lines.empty(); lines = pieces.next(buffer)) {
        job.checkStop();
        consume(lines, pieces.offsetOfRest() - lines.size());
        if (onProgress)
            onProgress(stream->sourcePosition() - std::exchange(reported, stream->sourcePosition()));
    }
    const bool isCut = pieces.damage().ends_with("truncated");
    if (!pieces.damage().empty() && !(isCut && endsInSyncFlush(file)))
        damage.note(isCut ? truncatedFile : corruptStream, file, pieces.offsetOfRest());
    else if (pieces.rest().find_first_not_of(" \t\r") != std::string_view::npos)
        damage.note(hasLoneReturns(pieces.rest()) ? loneReturns : truncatedFile, file, pieces.offsetOfRest());
}

} // namespace corelane::otf
