#pragma once

#include "core/trace/profile.h"
#include "tests/support/scratch.h"

namespace corelane::test {

/// Runs a program to its end and returns its output. Throws `Error` unless it exits with 0.
std::string outputOf(const std::vector<std::string> &command);

/// A small program that was compiled and run, for tests that need real DWARF. At `returnAddress`, line 6 of
/// `shop::Till::count` (declared on line 5) is inlined into line 13 of `shop::sell<int>` (declared on line 11).
struct ProbeProgram {
    std::filesystem::path path;
    /// Its code, as it was mapped.
    Mapping mapping;
    std::uint64_t returnAddress = 0;
    /// The entry of `shop::(anonymous namespace)::tally`, which has no linkage name with GCC.
    std::uint64_t localFunction = 0;
    /// The entry of `__restore`, which gperftools profiles take for a signal frame.
    std::uint64_t signalFunction = 0;
    std::uint64_t loadBias = 0;
};

/// `compiler` is the command and its flags, beside which it gets -O1.
[[nodiscard]] ProbeProgram buildProbe(Scratch &scratch, const std::filesystem::path &name,
                                      std::vector<std::string> compiler = {"c++", "-g"});

} // namespace corelane::test
