#include "core/trace/owncode.h"

#include <QRegularExpression>

#include <array>

namespace corelane {
namespace {

bool isOfDistribution(std::string_view path)
{
    return path.starts_with("/lib") || path.starts_with("/bin/")
        || (path.starts_with("/usr/") && !path.starts_with("/usr/local/") && !path.starts_with("/usr/src/"));
}

/// Whether a function is named as a program's own lock, guard or barrier would be, such as `Mutex::Lock`.
bool isLockWrapper(std::string_view name)
{
    static const QRegularExpression wrapper(QStringLiteral(
        R"((^|::)\w*(Mutex|[Ss]pin[Ll]ock|Lock|LockGuard|Locker|CondVar|ConditionVariable|Semaphore|Barrier|Latch)(<.*>)?::~?\w+$)"
        R"(|(^|::|_)(mutex|spin|spinlock|rwlock|cond|barrier)_(lock|rdlock|wrlock|acquire|enter|wait|timedwait)$)"
        R"(|(^|::)([Ll]ock|lock_shared|[Aa]cquire)$)"));
    return wrapper.match(QString::fromUtf8(name)).hasMatch();
}

} // namespace

bool isRuntimeFrame(const Profile &profile, const Frame &frame)
{
    static constexpr std::array modules{"libc.so", "libc-2.",  "libpthread", "ld-linux",          "libstdc++",
                                        "libc++",  "libgcc_s", "libm.so",    "libgomp",           "libomp",
                                        "libiomp", "libtbb",   "libjvm",     "libcorelane_waits", "[kernel",
                                        "[vdso",   "[unknown"};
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

std::vector<std::optional<Frame>> ownFramesOf(const Profile &profile, bool isForWaits)
{
    enum Rank { Kernel, Runtime, Nameless, Wrapper, Installed, Own };
    using Ranked = std::pair<Rank, const Frame *>;
    std::vector<Ranked> byLocation(profile.locations.size());
    for (std::size_t index = 0; index < byLocation.size(); ++index) {
        const std::uint32_t mapping = profile.locations[index].mapping;
        const bool isInstalled =
            isForWaits && mapping != Mapping::none && isOfDistribution(profile.mappings[mapping].path);
        for (const Frame &frame : profile.locations[index].frames) {
            const Function &function = profile.functions[frame.function];
            const bool isNameless = isForWaits && function.name.find("+0x") != std::string::npos;
            const bool isKernel =
                function.name.starts_with('[') || (function.module.starts_with('[') && function.module != jitName);
            const Rank rank = isKernel                       ? Kernel
                : isRuntimeFrame(profile, frame)             ? Runtime
                : isNameless                                 ? Nameless
                : isForWaits && isLockWrapper(function.name) ? Wrapper
                : isInstalled                                ? Installed
                                                             : Own;
            if (rank > byLocation[index].first)
                byLocation[index] = {rank, &frame};
        }
    }
    std::vector<std::optional<Frame>> frames(profile.stacks.size());
    for (std::size_t index = 0; index < frames.size(); ++index) {
        const std::vector<std::uint32_t> &stack = profile.stacks[index];
        const auto best =
            std::ranges::max_element(stack, {}, [&](std::uint32_t location) { return byLocation[location].first; });
        if (best != stack.end() && byLocation[*best].second)
            frames[index] = *byLocation[*best].second;
    }
    return frames;
}

} // namespace corelane
