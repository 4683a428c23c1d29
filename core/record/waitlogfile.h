#pragma once

#include "core/record/request.h"

namespace corelane {

/// Whether the library that logs waits sees those of a program.
enum class Preloading : std::uint8_t {
    Works,
    /// It is static, or Go's, and makes its own system calls.
    SeesNothing,
    /// Its loader would refuse the library, or say so on stderr.
    Unsafe,
};

/// Anything but an ELF file is taken for a script, whose interpreter is one of this system's programs.
[[nodiscard]] Preloading preloadingOf(const std::filesystem::path &program);

/// The log of one recording. It is in memory, so the program never waits for a disk, and it goes when Corelane does.
class WaitLogFile {
public:
    /// Throws `Error` if the library is missing, or there can be no such file.
    WaitLogFile();
    ~WaitLogFile();
    WaitLogFile(const WaitLogFile &) = delete;
    WaitLogFile &operator=(const WaitLogFile &) = delete;

    /// `variables`, each NAME=VALUE, and those that make a program log here.
    [[nodiscard]] std::vector<std::string> addedTo(std::vector<std::string> variables) const;
    /// No process has loaded the library.
    [[nodiscard]] bool isEmpty() const;
    /// Throws `FileError`.
    void attachTo(const std::filesystem::path &recording) const;

private:
    [[nodiscard]] std::uint64_t usedBytes() const;
    [[nodiscard]] std::string path() const;

    std::filesystem::path m_library;
    int m_descriptor = -1;
};

} // namespace corelane
