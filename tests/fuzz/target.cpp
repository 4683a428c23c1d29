#include "tests/fuzz/target.h"

#include "core/base/error.h"
#include "core/formats/load.h"
#include "core/output/writer.h"
#include "core/query/tablekind.h"
#include "tests/fuzz/invariants.h"

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

namespace corelane::fuzz {
namespace {

constexpr std::string_view partSeparator = "\n-8<-\n";
constexpr std::size_t rowsAsked = 20;

std::string deflated(std::string_view bytes, std::uint16_t wrapper)
{
    std::string source(bytes);
    std::string result(bytes.size() * 2 + 1024, '\0');
    const auto stream = std::make_unique<isal_zstream>();
    isal_deflate_stateless_init(stream.get());
    stream->gzip_flag = wrapper;
    stream->next_in = reinterpret_cast<std::uint8_t *>(source.data());
    stream->avail_in = std::uint32_t(source.size());
    stream->next_out = reinterpret_cast<std::uint8_t *>(result.data());
    stream->avail_out = std::uint32_t(result.size());
    isal_deflate_stateless(stream.get());
    result.resize(stream->total_out);
    return result;
}

void askForCells(const Table &table)
{
    for (std::size_t row = 0; row < std::min(table.rowCount, rowsAsked); ++row) {
        for (std::size_t column = 0; column < table.columns.size(); ++column)
            table.cell(row, column);
        if (table.evidence)
            table.evidence(row);
    }
}

} // namespace

Job serialJob()
{
    return {.workers = 1};
}

std::string joinParts(const std::vector<std::string> &parts)
{
    return fmt::to_string(fmt::join(parts, partSeparator));
}

std::vector<std::string_view> splitParts(std::string_view input, std::size_t count)
{
    std::vector<std::string_view> parts;
    while (parts.size() + 1 < count) {
        parts.push_back(input.substr(0, input.find(partSeparator)));
        input.remove_prefix(std::min(input.size(), parts.back().size() + partSeparator.size()));
    }
    parts.push_back(input);
    return parts;
}

test::Scratch &workFolder()
{
    static test::Scratch folder;
    return folder;
}

std::filesystem::path place(const std::filesystem::path &name, std::string_view bytes)
{
    std::filesystem::remove(workFolder().path(name));
    return bytes.empty() ? workFolder().path(name) : workFolder().write(name, bytes);
}

void makeTables(const Query &query)
{
    for (const TableKind &kind : Registered<TableKind>::all()) {
        // `caches` is cheap on so few records, and is the only table that decodes each one.
        if (kind.isCostly && kind.name != "caches")
            continue;
        try {
            askForCells(makeTable(kind, query, serialJob()));
        } catch (const Error &) {
            // One table's refusal must not hide the faults of the next.
        }
    }
}

void examine(const std::shared_ptr<const Trace> &trace, std::size_t variant)
{
    checkInvariants(*trace);
    Query query = test::queryOf(trace);
    if (trace->schedulingEvents) {
        query.choice = {ScheduleKind(variant % 3), {.cores = 2, .quantum = 50}};
        query.schedule = makeSchedule(*trace, query.choice, serialJob());
        if (query.schedule)
            checkInvariants(*query.schedule, trace->threads.size());
    }
    makeTables(query);
}

void openAsFile(std::string_view input)
{
    examine(loadTrace({place("input", input)}, {}, serialJob()));
}

std::string gzipped(std::string_view bytes)
{
    return deflated(bytes, IGZIP_GZIP);
}

std::string zlibCompressed(std::string_view bytes)
{
    return deflated(bytes, IGZIP_ZLIB);
}

std::string zstdCompressed(std::string_view bytes)
{
    std::string result(ZSTD_compressBound(bytes.size()), '\0');
    result.resize(ZSTD_compress(result.data(), result.size(), bytes.data(), bytes.size(), 1));
    return result;
}

std::string converted(std::string_view bytes, std::string_view writer)
{
    const std::filesystem::path output = workFolder().path("converted");
    Registered<Writer>::find(writer)->write(test::openQuery(place("input", bytes)), output, serialJob());
    return test::contentOf(output);
}

} // namespace corelane::fuzz
