#include "core/trace/telltales.h"

#include <algorithm>
#include <array>

namespace corelane {
namespace {

/// The first that a stack has counts.
constexpr auto telltales = std::to_array<Telltale>({
    globalInterpreterLock,
    {"ObjectMonitor::Enter", WaitKind::Mutex, true, "Java monitor"},
    {"ObjectMonitor::enter", WaitKind::Mutex, true, "Java monitor"},
    {"RwLock::", WaitKind::RwLock, true},
    {"lock_contended", WaitKind::Mutex, true},
    {"lock_slow", WaitKind::Mutex, true},
    {"Mutex::LockSlow", WaitKind::Mutex, true},
    {"std::__tree_barrier", WaitKind::Barrier, true},
    {"barrier_wait", WaitKind::Barrier, true},
    {"Barrier::", WaitKind::Barrier, true},
    {"barrier::", WaitKind::Barrier, true},
    {"pthread_cond_", WaitKind::Condition},
    {"mutex_lock", WaitKind::Mutex},
    {"lll_lock_wait", WaitKind::Mutex},
    {"pthread_rwlock_", WaitKind::RwLock},
    {"sem_wait", WaitKind::Semaphore},
    {"pthread_clockjoin", WaitKind::Join},
    {"do_wait", WaitKind::Join},
    {"wait4", WaitKind::Join},
    {"nanosleep", WaitKind::Sleep},
    {"ep_poll", WaitKind::Poll},
    {"epoll_wait", WaitKind::Poll},
    {"__poll", WaitKind::Poll},
    {"do_sys_poll", WaitKind::Poll},
    {"do_select", WaitKind::Poll},
    {"pipe_read", WaitKind::Io},
    {"pipe_write", WaitKind::Io},
    {"io_schedule", WaitKind::Io},
    {"fsync", WaitKind::Io},
    {"fdatasync", WaitKind::Io},
    {"recvmsg", WaitKind::Io},
});

} // namespace

std::vector<const Telltale *> telltalesOf(const Profile &profile)
{
    std::vector<std::size_t> byFunction;
    byFunction.reserve(profile.functions.size());
    for (const Function &function : profile.functions) {
        const auto found = std::ranges::find_if(telltales, [&](const Telltale &telltale) {
            // The kernel's own locks say nothing of the program's.
            return function.name.find(telltale.part) != std::string::npos
                && (!function.module.starts_with('[') || telltale.kind != WaitKind::Mutex);
        });
        byFunction.push_back(std::size_t(found - telltales.begin()));
    }
    std::vector<const Telltale *> byStack;
    byStack.reserve(profile.stacks.size());
    for (const std::vector<std::uint32_t> &stack : profile.stacks) {
        std::size_t first = telltales.size();
        for (const std::uint32_t location : stack) {
            for (const Frame &frame : profile.locations[location].frames)
                first = std::min(first, byFunction[frame.function]);
        }
        byStack.push_back(first < telltales.size() ? &telltales[first] : nullptr);
    }
    return byStack;
}

} // namespace corelane
