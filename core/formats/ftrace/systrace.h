#pragma once

#include "core/io/bytestream.h"

namespace corelane::ftrace {

[[nodiscard]] bool isHtmlPage(std::string_view head);
/// The ftrace text inside a systrace page.
[[nodiscard]] std::unique_ptr<ByteStream> systraceText(std::unique_ptr<ByteStream> page,
                                                       const std::filesystem::path &file);

} // namespace corelane::ftrace
