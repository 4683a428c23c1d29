#include "core/base/error.h"
#include "core/io/isolated.h"
#include "tests/fuzz/target.h"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>

// libFuzzer's entry points. It leaves the options that start with two dashes to them:
//
//     corelane_fuzz --seeds=FOLDER    writes each target's seeds to FOLDER/TARGET
//     corelane_fuzz --target=NAME     fuzzes that target, or runs it on the files that follow
namespace corelane::fuzz {
namespace {

const Target *chosenTarget = nullptr;

void writeSeeds(const std::filesystem::path &folder)
{
    for (const Target &target : Registered<Target>::all()) {
        std::filesystem::create_directories(folder / target.name);
        std::size_t number = 0;
        for (const std::string &seed : target.seeds())
            std::ofstream(folder / target.name / std::to_string(++number), std::ios::binary) << seed;
    }
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    serveChildrenIfAsked(*count, *arguments);
    for (const std::string_view argument : std::span(*arguments, *count)) {
        const std::string_view value = argument.substr(argument.find('=') + 1);
        if (argument.starts_with("--target="))
            chosenTarget = Registered<Target>::find(value);
        if (argument.starts_with("--seeds=")) {
            writeSeeds(value);
            std::exit(0);
        }
    }
    if (!chosenTarget) {
        fmt::print(stderr, "Give --target= and one of: {}\n", fmt::join(Registered<Target>::names(), ", "));
        std::exit(2);
    }
    return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *bytes, std::size_t size)
{
    try {
        chosenTarget->run({reinterpret_cast<const char *>(bytes), size});
    } catch (const Error &) {
        // A refusal is a right answer.
    }
    return 0;
}

} // namespace corelane::fuzz
