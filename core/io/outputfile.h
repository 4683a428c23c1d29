#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

class QIODevice;
class QFileDevice;

namespace corelane {

/// The reader of standard output wants no more, as with `| head`. That is no failure.
class ClosedPipe : public std::exception {
public:
    [[nodiscard]] const char *what() const noexcept override { return "standard output was closed"; }
};

/// Whether this is `-`, /dev/stdout or another name for that.
[[nodiscard]] bool isStandardOutput(const std::filesystem::path &path);

/// A file that appears whole at `commit` or not at all, or standard output. A failure is a `FileError` or `ClosedPipe`.
class OutputFile {
public:
    /// A `Private` one is for its owner alone.
    enum Access { Usual, Private };

    explicit OutputFile(const std::filesystem::path &path, Access access = Usual);
    ~OutputFile();
    OutputFile(const OutputFile &) = delete;
    OutputFile &operator=(const OutputFile &) = delete;

    void write(std::string_view bytes);
    /// For Qt's own writers; `commit` reports their failures.
    [[nodiscard]] QIODevice &device();
    void commit();

private:
    [[noreturn]] void fail() const;

    std::filesystem::path m_path;
    std::unique_ptr<QFileDevice> m_file;
};

} // namespace corelane
