#include "core/trace/owncode.h"

#include <array>

namespace corelane {

bool isRuntimeFrame(const Profile &profile, const Frame &frame)
{
    static constexpr std::array modules{"libc.so",           "libc-2.", "libpthread", "ld-linux", "libstdc++", "libc++",
                                        "libgcc_s",          "libm.so", "libgomp",    "libomp",   "libiomp",   "libtbb",
                                        "libcorelane_waits", "[kernel", "[vdso",      "[unknown"};
    static constexpr std::array names{"std::",   "__gnu_cxx::", "__gthread", "boost::",     "core::",   "alloc::",
                                      "<std::",  "<core::",     "<alloc::",  "parking_lot", "runtime.", "sync.",
                                      "[kernel", "[unknown",    "pthread_",  "__pthread_",  "__lll_",   "__futex_"};
    static constexpr std::array folders{"/usr/include/", "/rustc/"};
    const auto startsWithAny = [](std::string_view text, const auto &prefixes) {
        return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
    };
    const Function &function = profile.functions[frame.function];
    return startsWithAny(function.module, modules) || startsWithAny(function.name, names)
        || function.name.ends_with("@plt") || startsWithAny(profile.files[frame.file], folders);
}

std::vector<std::optional<Frame>> ownFramesOf(const Profile &profile)
{
    std::vector<const Frame *> byLocation;
    byLocation.reserve(profile.locations.size());
    for (const Location &location : profile.locations) {
        const auto own =
            std::ranges::find_if(location.frames, [&](const Frame &frame) { return !isRuntimeFrame(profile, frame); });
        byLocation.push_back(own == location.frames.end() ? nullptr : &*own);
    }
    std::vector<std::optional<Frame>> frames(profile.stacks.size());
    for (std::size_t index = 0; index < frames.size(); ++index) {
        const std::vector<std::uint32_t> &stack = profile.stacks[index];
        const auto own = std::ranges::find_if(stack, [&](std::uint32_t location) { return byLocation[location]; });
        if (own != stack.end())
            frames[index] = *byLocation[*own];
        else if (!stack.empty() && !profile.locations[stack.front()].frames.empty())
            frames[index] = profile.locations[stack.front()].frames.front();
    }
    return frames;
}

} // namespace corelane
