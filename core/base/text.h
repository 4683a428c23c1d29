#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Strings in the model are the bytes that the input gave. Every output passes them through one of these.
namespace corelane {

/// Bad bytes become U+FFFD.
[[nodiscard]] std::string validUtf8(std::string_view bytes);
/// One line of valid UTF-8: control and direction-changing characters become visible stand-ins.
[[nodiscard]] std::string printable(std::string_view bytes);
/// `printable`, and safe in HTML text and attributes.
[[nodiscard]] std::string htmlEscaped(std::string_view bytes);
/// Valid UTF-8 in JSON's escapes, without the quotes.
[[nodiscard]] std::string jsonEscaped(std::string_view bytes);
/// One line that a POSIX shell splits back into exactly these words.
[[nodiscard]] std::string shellCommand(const std::vector<std::string> &words);

/// "1,234,567"
[[nodiscard]] std::string formatCount(std::int64_t count);
/// "1 thread", "1,200 threads"
[[nodiscard]] std::string formatCount(std::int64_t count, std::string_view noun);
/// "12.4 ms", to three significant digits.
[[nodiscard]] std::string formatNanoseconds(std::int64_t nanoseconds);
/// A moment, to the microsecond once it is a millisecond or more from 0: "1,082.636 ms", "636 µs".
[[nodiscard]] std::string formatInstant(std::int64_t nanoseconds);
/// "1.50 MiB"
[[nodiscard]] std::string formatBytes(std::int64_t bytes);
/// "47%" or "0.3%". Never "0%" or "100%" unless exactly so.
[[nodiscard]] std::string formatShare(double share);

} // namespace corelane
