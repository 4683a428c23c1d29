#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace corelane::gperftools {

struct Fault {
    std::size_t offset = 0;
    std::string cause;
};

/// Unset if `bytes` are a well-formed profile. This is stricter than the reader, as other tools are.
[[nodiscard]] std::optional<Fault> firstFault(std::string_view bytes);

} // namespace corelane::gperftools
