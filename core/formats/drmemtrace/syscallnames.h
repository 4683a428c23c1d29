#pragma once

#include "core/base/stringpool.h"

namespace corelane::drmemtrace {

/// Linux's name on the architecture that `fileType` gives, or else "syscall_N".
[[nodiscard]] std::string syscallName(std::uint64_t fileType, std::uint64_t number);
[[nodiscard]] bool isClone(std::uint64_t fileType, std::uint64_t number);
[[nodiscard]] bool isFutex(std::uint64_t fileType, std::uint64_t number);

/// Numbers the system calls that threads block in, for `Schedule::blockCauses`.
class SyscallCauses {
public:
    std::uint32_t indexOf(std::uint64_t fileType, std::uint64_t number)
    {
        return m_names.intern(syscallName(fileType, number));
    }

    [[nodiscard]] std::vector<std::string> names() const { return m_names.strings(); }

private:
    StringPool m_names;
};

} // namespace corelane::drmemtrace
