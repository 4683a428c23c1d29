#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

class QIODevice;
class QSaveFile;

namespace corelane {

/// A file that appears whole at `commit` or not at all. Every failure is a `FileError`.
class OutputFile {
public:
    explicit OutputFile(const std::filesystem::path &path);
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
    std::unique_ptr<QSaveFile> m_file;
};

} // namespace corelane
