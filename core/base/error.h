#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace corelane {

/// Something could not be read, computed or written. The text is for the user.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The request itself is wrong, whatever the files hold.
class UsageError : public Error {
public:
    using Error::Error;
};

/// Unwinds a job whose stop was requested. It is no `Error`, so code that tolerates damage lets it pass.
class Cancelled : public std::exception {
public:
    [[nodiscard]] const char *what() const noexcept override { return "cancelled"; }
};

/// "FILE: offset N: CAUSE. NEXT STEP", the one shape of errors and warnings about a file.
[[nodiscard]] std::string fileMessage(const std::filesystem::path &file, std::optional<std::uint64_t> offset,
                                      std::string_view cause, std::string_view nextStep = {});

class FileError : public Error {
public:
    FileError(const std::filesystem::path &file, std::optional<std::uint64_t> offset, std::string_view cause,
              std::string_view nextStep = {})
        : Error(fileMessage(file, offset, cause, nextStep))
    {
    }
};

} // namespace corelane
