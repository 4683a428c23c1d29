#pragma once

#include <filesystem>

namespace corelane::test {

/// Writes `folder`/t.otf2 with the OTF2 library, and returns that path. Its clock ticks 3 times a nanosecond, from an
/// offset. The locations 7 and 1007 ("rank 0" and "rank 1" of the groups 0 and 1) each run "work" for 10 ns in every
/// 20, `rounds` times, inside a "main" that only the first leaves. The second numbers its regions differently. At 5 ns
/// the first sends 64 bytes, which arrive at 6 ns. Both record the metric "heat" at 0, and flush a buffer 10 ns after
/// the last round.
std::filesystem::path writeOtf2Archive(const std::filesystem::path &folder, int rounds);

} // namespace corelane::test
