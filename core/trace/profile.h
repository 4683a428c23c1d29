#pragma once

#include "core/trace/span.h"

#include <string>
#include <vector>

namespace corelane {

/// Part of a file, mapped into memory at [start, end).
struct Mapping {
    static constexpr std::uint32_t none = UINT32_MAX;

    std::uint64_t start = 0;
    std::uint64_t end = 0;
    /// Where `start` lies in the file or, if `offsetIsElfAddress`, among its ELF addresses.
    std::uint64_t offset = 0;
    bool offsetIsElfAddress = false;
    bool isMainExecutable = false;
    std::string path;
    /// Lower-case hex, or empty.
    std::string buildId;

    bool operator==(const Mapping &) const = default;
};

/// Distinct by module and name.
struct Function {
    std::string name;
    /// The base name of the file that holds it, or empty.
    std::string module;

    bool operator==(const Function &) const = default;
};

struct Frame {
    /// Indexes in `Profile::functions` and `Profile::files`.
    std::uint32_t function = 0;
    std::uint32_t file = 0;
    /// 0 if unknown.
    std::uint32_t line = 0;

    bool operator==(const Frame &) const = default;
};

struct Location {
    /// As recorded.
    std::uint64_t address = 0;
    std::uint32_t mapping = Mapping::none;
    /// Looked up minus 1.
    bool isReturnAddress = false;
    /// Innermost first: all but the last are inlined. Empty only until the profile is symbolized.
    std::vector<Frame> frames;

    bool operator==(const Location &) const = default;
};

struct Sample {
    /// 0 and `noThread` unless the profile is `timed`.
    Time time = 0;
    std::int64_t value = 0;
    std::uint32_t stack = 0;
    ThreadIndex thread = noThread;

    bool operator==(const Sample &) const = default;
};

/// Call stacks with a value each: CPU samples, instructions, bytes or time.
struct Profile {
    /// What a value counts: "samples", "instructions", "bytes", "nanoseconds" or the input's own word.
    std::string unit = "samples";
    /// The time between samples, or 0.
    std::int64_t periodNanoseconds = 0;
    /// The samples have times and threads, and are in time order.
    bool timed = false;
    bool hasAddresses = true;

    std::vector<Mapping> mappings;
    std::vector<Function> functions;
    /// Source files. The first is empty and stands for none.
    std::vector<std::string> files{std::string()};
    std::vector<Location> locations;
    /// Distinct lists of indexes in `locations`, leaf first.
    std::vector<std::vector<std::uint32_t>> stacks;
    std::vector<Sample> samples;

    /// What symbolizing found wrong, and the modules that `--binary` could supply.
    std::vector<std::string> warnings;
    std::vector<std::string> missingModules;

    bool operator==(const Profile &) const = default;
};

} // namespace corelane
