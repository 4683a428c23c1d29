#pragma once

#include "core/base/error.h"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace corelane {

/// A compressed stream is cut short or corrupt. The text is only the cause: the reader adds file and offset.
class DamagedStream : public Error {
public:
    using Error::Error;
};

/// Bytes read once, front to back.
class ByteStream {
public:
    ByteStream() = default;
    virtual ~ByteStream() = default;
    ByteStream(const ByteStream &) = delete;
    ByteStream &operator=(const ByteStream &) = delete;

    /// Fills `buffer` unless the bytes run out, and returns how many it wrote: 0 only at the end. Every byte before
    /// any damage is delivered first, and the call after that throws `DamagedStream`.
    std::size_t read(std::span<char> buffer);
    /// How many bytes `read` has delivered.
    [[nodiscard]] std::uint64_t position() const { return m_position; }
    /// How many bytes of the underlying file are used up, for progress.
    [[nodiscard]] virtual std::uint64_t sourcePosition() const { return m_position; }

protected:
    /// Writes at least one byte, or none at the end. Throws `DamagedStream` only when it has nothing to deliver.
    virtual std::size_t readSome(std::span<char> buffer) = 0;

private:
    std::uint64_t m_position = 0;
    std::exception_ptr m_damage;
};

/// `length` bytes of a file from `offset`, or fewer if it ends. Throws `FileError` if it cannot be read.
[[nodiscard]] std::unique_ptr<ByteStream> openFile(const std::filesystem::path &file, std::uint64_t offset = 0,
                                                   std::uint64_t length = UINT64_MAX);
/// The same, but only a few of these hold their files open between reads, so any number can exist. Read in large
/// blocks.
[[nodiscard]] std::unique_ptr<ByteStream> openFileBriefly(const std::filesystem::path &file, std::uint64_t offset = 0,
                                                          std::uint64_t length = UINT64_MAX);
/// The caller keeps `bytes` alive.
[[nodiscard]] std::unique_ptr<ByteStream> openMemory(std::string_view bytes);

/// Up to `count` bytes; fewer at the end or at damage.
[[nodiscard]] std::string readPrefix(ByteStream &stream, std::size_t count);

struct WholeStream {
    std::string bytes;
    /// Why the bytes stop early, or empty.
    std::string damage;
};

/// Throws a `FileError` about `file` past `limits::heldBytes`.
[[nodiscard]] WholeStream readWhole(ByteStream &stream, const std::filesystem::path &file);

} // namespace corelane
