#include "tests/support/otf2archive.h"

#include <otf2/otf2.h>

#include <array>

namespace corelane::test {
namespace {

constexpr std::array<std::uint64_t, 2> otf2Locations{7, 1007};
constexpr std::array<std::uint32_t, 2> otf2Regions{0, 1};

OTF2_TimeStamp otf2Ticks(std::uint64_t nanoseconds)
{
    return 9000 + 3 * nanoseconds;
}

void writeOtf2Events(OTF2_Archive *archive, std::uint32_t rank, std::uint64_t rounds)
{
    OTF2_EvtWriter *events = OTF2_Archive_GetEvtWriter(archive, otf2Locations.at(rank));
    const std::uint32_t main = otf2Regions.at(rank);
    const std::uint32_t work = otf2Regions.at(1 - rank);
    const OTF2_Type type = OTF2_TYPE_DOUBLE;
    const OTF2_MetricValue heat{.floating_point = 1.5};
    OTF2_EvtWriter_Enter(events, nullptr, otf2Ticks(0), main);
    OTF2_EvtWriter_Metric(events, nullptr, otf2Ticks(0), 0, 1, &type, &heat);
    if (rank == 0)
        OTF2_EvtWriter_MpiIsend(events, nullptr, otf2Ticks(5), 1, 0, 9, 64, 1);
    else
        OTF2_EvtWriter_MpiRecv(events, nullptr, otf2Ticks(6), 0, 0, 9, 64);
    for (std::uint64_t round = 0; round < rounds; ++round) {
        OTF2_EvtWriter_Enter(events, nullptr, otf2Ticks(20 * round + 10), work);
        OTF2_EvtWriter_Leave(events, nullptr, otf2Ticks(20 * round + 20), work);
    }
    if (rank == 0)
        OTF2_EvtWriter_Leave(events, nullptr, otf2Ticks(20 * rounds), main);
    OTF2_EvtWriter_BufferFlush(events, nullptr, otf2Ticks(20 * rounds + 10), otf2Ticks(20 * rounds + 10));
    OTF2_Archive_CloseEvtWriter(archive, events);
}

void writeOtf2Mapping(OTF2_Archive *archive)
{
    const std::array<std::uint64_t, 2> swapped{1, 0};
    OTF2_IdMap *map = OTF2_IdMap_CreateFromUint64Array(swapped.size(), swapped.data(), false);
    OTF2_DefWriter *definitions = OTF2_Archive_GetDefWriter(archive, otf2Locations[1]);
    OTF2_DefWriter_WriteMappingTable(definitions, OTF2_MAPPING_REGION, map);
    OTF2_Archive_CloseDefWriter(archive, definitions);
    OTF2_IdMap_Free(map);
}

void writeOtf2Definitions(OTF2_GlobalDefWriter *out)
{
    enum Text : std::uint32_t { Empty, Main, Work, Rank0, Rank1, Heat };
    std::uint32_t id = 0;
    for (const char *text : {"", "main", "work", "rank 0", "rank 1", "heat"})
        OTF2_GlobalDefWriter_WriteString(out, id++, text);
    OTF2_GlobalDefWriter_WriteClockProperties(out, 3'000'000'000, otf2Ticks(0), 0, OTF2_UNDEFINED_TIMESTAMP);
    for (const std::uint32_t rank : {0, 1}) {
        OTF2_GlobalDefWriter_WriteRegion(out, otf2Regions.at(rank), Main + rank, Empty, Empty,
                                         OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER, OTF2_REGION_FLAG_NONE, Empty, 0,
                                         0);
        OTF2_GlobalDefWriter_WriteLocationGroup(out, rank, Rank0 + rank, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                OTF2_UNDEFINED_SYSTEM_TREE_NODE, OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(out, otf2Locations.at(rank), Rank0 + rank, OTF2_LOCATION_TYPE_CPU_THREAD, 0,
                                           rank);
    }
    const std::array<std::uint64_t, 2> ranks{0, 1};
    OTF2_GlobalDefWriter_WriteGroup(out, 0, Empty, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_NONE, 2, otf2Locations.data());
    OTF2_GlobalDefWriter_WriteGroup(out, 1, Empty, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
                                    2, ranks.data());
    OTF2_GlobalDefWriter_WriteComm(out, 0, Empty, 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    const OTF2_MetricMemberRef member = 0;
    OTF2_GlobalDefWriter_WriteMetricMember(out, member, Heat, Empty, OTF2_METRIC_TYPE_USER, OTF2_METRIC_ABSOLUTE_POINT,
                                           OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, Empty);
    OTF2_GlobalDefWriter_WriteMetricClass(out, 0, 1, &member, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
}

} // namespace

std::filesystem::path writeOtf2Archive(const std::filesystem::path &folder, int rounds)
{
    OTF2_Archive *archive = OTF2_Archive_Open(folder.c_str(), "t", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                              OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    const OTF2_FlushCallbacks flush{[](auto...) -> OTF2_FlushType { return OTF2_FLUSH; }, nullptr};
    OTF2_Archive_SetFlushCallbacks(archive, &flush, nullptr);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    for (const std::uint32_t rank : {0, 1})
        writeOtf2Events(archive, rank, std::uint64_t(rounds));
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    writeOtf2Mapping(archive);
    OTF2_Archive_CloseDefFiles(archive);
    writeOtf2Definitions(OTF2_Archive_GetGlobalDefWriter(archive));
    OTF2_Archive_Close(archive);
    return folder / "t.otf2";
}

} // namespace corelane::test
