#pragma once

#include "core/base/job.h"
#include "core/io/bytestream.h"

namespace corelane::chromejson {

/// The text stops making sense at `offset`. What came before it is kept.
struct SyntaxError {
    std::uint64_t offset = 0;
    std::string cause;
};

/// Arrays and objects inside one another. The parser recurses for each.
inline constexpr int deepestNesting = 256;

[[nodiscard]] inline bool isJsonSpace(char character)
{
    return character == ' ' || character == '\n' || character == '\r' || character == '\t';
}

/// The part of a JSON file that is in memory, which moves along as it is used up.
class Window {
public:
    Window(const std::filesystem::path &file, const Job &job);

    /// What is loaded and not yet used up. A NUL follows it.
    [[nodiscard]] std::string_view rest() const { return std::string_view(m_bytes).substr(m_used); }
    [[nodiscard]] std::uint64_t offset() const { return m_stream->position() - m_heldBack.size() - rest().size(); }
    void consume(std::size_t count) { m_used += count; }
    /// Loads up to `count` more bytes, and is false if there are none.
    bool load(std::size_t count = std::size_t(64) << 10);
    /// Whether `rest` reaches to the end of the text.
    [[nodiscard]] bool isAllLoaded() const { return m_isAllLoaded; }
    /// Why the text stops early, or empty.
    [[nodiscard]] const std::string &damage() const { return m_damage; }
    [[nodiscard]] std::uint64_t sourcePosition() const { return m_stream->sourcePosition(); }

    /// Skips white space and returns the next byte, or NUL at the end.
    char peek();
    /// Skips white space and then `expected`, if that is next.
    bool skip(char expected);
    /// Passes over a value of any size and returns it if it is a string. Throws `SyntaxError`.
    std::string takeValue();
    /// The same, but returns the value as it is written, or nothing if it is longer than `limits::heldBytes`.
    std::string takeJson();

    /// These throw `FileError`.
    [[noreturn]] void refuseNesting() const;
    [[noreturn]] void refuseLength() const;

private:
    std::filesystem::path m_file;
    const Job &m_job;
    std::unique_ptr<ByteStream> m_stream;
    std::uint64_t m_fileBytes;
    std::string m_bytes;
    /// Follows `m_bytes`: an escape that may be half of a surrogate pair.
    std::string m_heldBack;
    std::size_t m_used = 0;
    /// During `takeJson`, what it has passed but for the bytes from `m_takenFrom`.
    std::optional<std::string> m_taken;
    std::size_t m_takenFrom = 0;
    bool m_isAllLoaded = false;
    std::string m_damage;
};

/// The content of the string that starts next in `window`, which may be of any length.
[[nodiscard]] std::unique_ptr<ByteStream> openString(Window &window);

} // namespace corelane::chromejson
