#include "core/base/error.h"

#include <fmt/core.h>

namespace corelane {

std::string fileMessage(const std::filesystem::path &file, std::optional<std::uint64_t> offset, std::string_view cause,
                        std::string_view nextStep)
{
    return fmt::format("{}: {}{}.{}{}", file.string(), offset ? fmt::format("offset {}: ", *offset) : "", cause,
                       nextStep.empty() ? "" : " ", nextStep);
}

} // namespace corelane
