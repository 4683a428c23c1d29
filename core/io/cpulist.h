#pragma once

#include <cstdint>
#include <set>
#include <string_view>

namespace corelane {

/// The CPUs of a list in the kernel's form, such as "0-3,8". Empty if the text is none.
[[nodiscard]] std::set<std::int64_t> parseCpuList(std::string_view text);

} // namespace corelane
