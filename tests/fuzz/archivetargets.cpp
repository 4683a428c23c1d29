#include "core/formats/load.h"
#include "tests/fuzz/target.h"
#include "tests/support/drmemtracebuilder.h"

namespace corelane::fuzz {
namespace {

Seeds archiveSeeds()
{
    return {test::zipOf({"notes", R"([{"ph":"X","pid":1,"tid":2,"ts":1,"dur":9,"name":"work"}])"}, 0),
            test::zipOf({"main;work 3\n"})};
}

void runArchive(std::string_view input)
{
    std::ignore = loadTrace({place("archive", input)}, {}, serialJob());
}

const Registered<Target> archiveTarget({.name = "archive", .seeds = archiveSeeds, .run = runArchive});

} // namespace
} // namespace corelane::fuzz
