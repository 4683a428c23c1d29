#include "core/formats/detect.h"

#include "core/base/error.h"
#include "core/formats/pprof/gotext.h"
#include "core/io/decompress.h"
#include "core/io/lines.h"

#include <fmt/format.h>

namespace corelane {
namespace {

using namespace std::string_view_literals;

struct Wrapping {
    std::string_view signature;
    std::string_view cause;
    std::string_view nextStep;
};

constexpr std::string_view saveAsUtf8 = "Convert it with: iconv -f UTF-16 -t UTF-8";
constexpr std::array unreadWrappings{
    Wrapping{"\xff\xfe", "this is UTF-16 text", saveAsUtf8},
    Wrapping{"\xfe\xff", "this is UTF-16 text", saveAsUtf8},
    Wrapping{"\xfd\x37zXZ\0"sv, "this is compressed with xz", "Unpack it with unxz."},
    Wrapping{"BZh91AY&SY", "this is compressed with bzip2", "Unpack it with bunzip2."},
    Wrapping{"```", "it starts with a Markdown code fence", "Remove the first and the last line."},
    Wrapping{"//", "it starts with a comment, which JSON does not have", "Remove the comment."},
    Wrapping{"/*", "it starts with a comment, which JSON does not have", "Remove the comment."},
    Wrapping{"7z\xbc\xaf\x27\x1c", "this is a 7-Zip archive", "Unpack it and open what it holds."},
    Wrapping{"PK\3\4", "this is a zip archive, but no readable drmemtrace", "Unpack it and open what it holds."},
    Wrapping{"\x04\x22\x4d\x18", "this is compressed with LZ4, but no readable drmemtrace", "Unpack it with unlz4."},
    Wrapping{"\x1f\x8b", "this is compressed twice", "Unpack it once and open the result."},
    Wrapping{"\x28\xb5\x2f\xfd", "this is compressed twice", "Unpack it once and open the result."},
};

const Wrapping *wrappingOf(std::string head)
{
    // The digit after bzip2's signature is its block size.
    if (head.starts_with("BZh") && head.size() > 3)
        head[3] = '9';
    const auto *found = std::ranges::find_if(
        unreadWrappings, [&](const Wrapping &wrapping) { return head.starts_with(wrapping.signature); });
    return found == unreadWrappings.end() ? nullptr : found;
}

[[noreturn]] void explainUnknown(const Probe &probe)
{
    if (!probe.isFolder) {
        if (const Wrapping *wrapping = wrappingOf(probe.head))
            throw FileError(probe.path, {}, wrapping->cause, wrapping->nextStep);
        if (pprof::isGoText(probe.head))
            throw FileError(probe.path, {}, "this is a Go profile in its text form (debug=1 or debug=2)",
                            "Fetch it without ?debug=, or write it with WriteTo(file, 0), to get the binary form.");
        const std::unique_ptr<ByteStream> stream = openDecompressed(probe.path);
        try {
            std::string block(Probe::headBytes, '\0');
            if (stream->read(block) < block.size())
                stream->read(block);
        } catch (const DamagedStream &damage) {
            throw FileError(probe.path, stream->sourcePosition(), damage.what(),
                            "Too little is left to read; copy or download the file again.");
        }
        if (probe.head.empty())
            throw FileError(probe.path, {}, "the file is empty", "Record again, and let the program end normally.");
    } else if (std::error_code failure; std::filesystem::directory_iterator(probe.path, failure), failure) {
        throw FileError(probe.path, {}, failure.message(), "Check the folder's permissions.");
    }
    if (hasLoneReturns(probe.head))
        throw FileError(probe.path, {}, loneReturns.cause, loneReturns.nextStep);
    throw FileError(probe.path, {}, "this is no trace or profile of a known format",
                    fmt::format("Corelane reads: {}.", fmt::join(Registered<Format>::names(), ", ")));
}

} // namespace

const Format &detectFormat(const std::filesystem::path &path)
{
    std::error_code ignored;
    Probe probe{.path = path, .isFolder = std::filesystem::is_directory(path, ignored)};
    // Opening a pipe could wait for ever, and readers go through their input more than once.
    if (std::filesystem::is_other(path, ignored))
        throw FileError(path, {}, "this is a pipe or a device", "Save its content to a file and open that.");
    if (!probe.isFolder)
        probe.head = readPrefix(*openDecompressed(path), Probe::headBytes);
    // A format that has to guess could find its words in the bytes of another encoding or of an archive.
    const bool isWrapped = wrappingOf(probe.head) != nullptr;
    const bool seemsOneLine = hasLoneReturns(probe.head);
    for (const Format &format : Registered<Format>::all()) {
        if (seemsOneLine && format.order == Signature::Text)
            continue;
        if ((!isWrapped || format.order == Signature::Magic) && format.recognises(probe))
            return format;
    }
    explainUnknown(probe);
}

} // namespace corelane
