#pragma once

#include <cstdint>

// The field numbers of profile.proto, as far as Corelane uses them. Text is an index in the profile's strings.
namespace corelane::pprof {

enum class ProfileField : std::uint32_t {
    SampleType = 1,
    Sample,
    Mapping,
    Location,
    Function,
    String,
    DropFrames,
    KeepFrames,
    PeriodType = 11,
    Period,
    DefaultSampleType = 14,
};
enum class ValueTypeField : std::uint32_t { Type = 1, Unit };
enum class SampleField : std::uint32_t { Location = 1, Value, Label };
enum class LabelField : std::uint32_t { Key = 1, Text, Number };
enum class MappingField : std::uint32_t {
    Id = 1,
    Start,
    End,
    Offset,
    Path,
    BuildId,
    HasFunctions,
    HasFiles,
    HasLines,
    HasInlines
};
enum class LocationField : std::uint32_t { Id = 1, Mapping, Address, Line };
enum class LineField : std::uint32_t { Function = 1, Line };
enum class FunctionField : std::uint32_t { Id = 1, Name, LinkageName, File };

} // namespace corelane::pprof
