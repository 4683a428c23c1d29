#include "core/formats/drmemtrace/warnings.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace corelane::drmemtrace {
namespace {

constexpr std::uint64_t newestVersion = 7;
constexpr std::size_t mostFilesNamed = 20;

std::string damageMessage(const Input &input)
{
    const auto &[layout, digest] = *input.index;
    std::int64_t records = 0;
    for (const Piece &piece : digest.pieces)
        records += piece.records;
    return fileMessage(input.path, std::uint64_t(records) * layout.recordBytes(), digest.damage,
                       fmt::format("Corelane shows the {} before that; copy or convert the file again for the rest.",
                                   formatCount(records, "record")));
}

std::string_view filteredRecords(std::uint64_t fileType)
{
    const bool data = (fileType & (filetype::filtered | filetype::dataFiltered)) != 0;
    if (hasFilteredInstructions(fileType))
        return data ? "instructions and data accesses" : "instructions";
    return data ? "data accesses" : "";
}

} // namespace

std::vector<std::string> warningsAbout(const IndexedInputs &indexed)
{
    std::vector<std::string> warnings = indexed.unreadable;
    std::uint64_t fileTypes = 0;
    for (const Input &input : indexed.inputs) {
        fileTypes |= input.fileType();
        if (!input.index->digest.damage.empty())
            warnings.push_back(damageMessage(input));
    }
    if (warnings.size() > mostFilesNamed + 1) {
        const std::size_t unnamed = warnings.size() - mostFilesNamed;
        warnings.resize(mostFilesNamed);
        warnings.push_back(fmt::format("{} more files are damaged.", formatCount(std::int64_t(unnamed))));
    }
    const auto newer = std::ranges::find_if(
        indexed.inputs, [](const Input &input) { return input.index->layout.version > newestVersion; });
    if (newer != indexed.inputs.end())
        warnings.push_back(fileMessage(newer->path, {},
                                       fmt::format("trace version {} is newer than version {}, which it is read as",
                                                   newer->index->layout.version, newestVersion),
                                       "Check the counts against DynamoRIO's basic_counts."));
    if (const std::string_view filtered = filteredRecords(fileTypes); !filtered.empty())
        warnings.push_back(fmt::format(
            "This trace's {} were filtered by a cache, so only the misses are there to be counted.", filtered));
    return warnings;
}

} // namespace corelane::drmemtrace
