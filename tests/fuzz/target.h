#pragma once

#include "core/base/registry.h"
#include "core/import/format.h"
#include "tests/support/scratch.h"

namespace corelane::fuzz {

using Seeds = std::vector<std::string>;

/// One kind of input. Registering one makes it a target of `./dev fuzz`.
struct Target {
    std::string_view name;
    int order = 0;
    Seeds (*seeds)() = nullptr;
    /// An `Error` is a refusal, and so a right answer. Any other exception is a fault.
    void (*run)(std::string_view input) = nullptr;
};

/// So that an input takes the same path each time.
[[nodiscard]] Job serialJob();

/// One input that stands for several files.
[[nodiscard]] std::string joinParts(const std::vector<std::string> &parts);
/// Always `count` parts: the last takes what is left over, and those that are missing are empty.
[[nodiscard]] std::vector<std::string_view> splitParts(std::string_view input, std::size_t count);

/// The folder that this process writes its inputs to.
[[nodiscard]] test::Scratch &workFolder();
/// Replaces that file of `workFolder`, or removes it if `bytes` are empty.
std::filesystem::path place(const std::filesystem::path &name, std::string_view bytes);

/// Asks for the cells of every table that is cheap to make.
void makeTables(const Query &query);
/// Checks the model's invariants and makes the tables. Where the trace allows it, `variant` picks the schedule.
void examine(const std::shared_ptr<const Trace> &trace, std::size_t variant = 0);
/// `Target::run` for a format of one file.
void openAsFile(std::string_view input);

[[nodiscard]] std::string gzipped(std::string_view bytes);
[[nodiscard]] std::string zlibCompressed(std::string_view bytes);
[[nodiscard]] std::string zstdCompressed(std::string_view bytes);
/// What `corelane convert --to WRITER` makes of a file with these bytes.
[[nodiscard]] std::string converted(std::string_view bytes, std::string_view writer);

} // namespace corelane::fuzz
