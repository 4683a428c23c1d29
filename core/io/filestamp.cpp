#include "core/io/filestamp.h"

#include <sys/stat.h>

namespace corelane {

FileStamp stampOf(const std::filesystem::path &file)
{
    struct stat status {};
    if (::stat(file.c_str(), &status) != 0)
        return {};
    const auto nanoseconds = [](const timespec &time) {
        return std::uint64_t(time.tv_sec) * 1'000'000'000 + std::uint64_t(time.tv_nsec);
    };
    return {std::uint64_t(status.st_size), nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

} // namespace corelane
