#include "core/formats/drmemtrace/syscallnames.h"

#include "core/trace/records.h"

#include <seccomp.h>

namespace corelane::drmemtrace {
namespace {

/// libseccomp searches for each number anew.
template<std::uint32_t Architecture>
std::string_view nameOn(std::uint64_t number)
{
    static const std::array<std::string, 512> names = [] {
        std::array<std::string, 512> all;
        for (std::size_t index = 0; index < all.size(); ++index) {
            const std::unique_ptr<char, void (*)(void *)> name(
                seccomp_syscall_resolve_num_arch(Architecture, int(index)), &std::free);
            all[index] = name ? name.get() : "";
        }
        return all;
    }();
    return number < names.size() ? std::string_view(names[number]) : "";
}

std::string_view knownName(std::uint64_t fileType, std::uint64_t number)
{
    if ((fileType & filetype::x64) != 0)
        return nameOn<SCMP_ARCH_X86_64>(number);
    if ((fileType & filetype::x86) != 0)
        return nameOn<SCMP_ARCH_X86>(number);
    if ((fileType & filetype::arm) != 0)
        return nameOn<SCMP_ARCH_ARM>(number);
    return (fileType & filetype::aarch64) != 0 ? nameOn<SCMP_ARCH_AARCH64>(number) : "";
}

} // namespace

std::string syscallName(std::uint64_t fileType, std::uint64_t number)
{
    const std::string_view name = knownName(fileType, number);
    return name.empty() ? "syscall_" + std::to_string(std::int64_t(number)) : std::string(name);
}

bool isClone(std::uint64_t fileType, std::uint64_t number)
{
    return knownName(fileType, number).starts_with("clone");
}

bool isFutex(std::uint64_t fileType, std::uint64_t number)
{
    const std::string_view name = knownName(fileType, number);
    return name == "futex" || name == "futex_time64";
}

} // namespace corelane::drmemtrace
