#include "tests/support/fakesystem.h"

#include <fmt/format.h>

namespace corelane::test {

SystemRoots FakeSystem::roots() const
{
    return {scratch.path("proc"), scratch.path("cgroup"), scratch.path("tracing")};
}

void FakeSystem::writeProcess(const std::vector<FakeTask> &threads)
{
    const auto statOf = [](const FakeTask &task) {
        return fmt::format("{0} ({1}) {2} 1 1 1 0 -1 4194304 90 0 0 0 {3} {3} 0 0 20 0 1 0 {4} 2998272 220\n", task.id,
                           task.name, task.state, task.ticks, task.startTick);
    };
    FakeTask process = threads.front();
    const std::filesystem::path folder = "proc/" + std::to_string(process.id);
    removeProcess(process.id);
    process.ticks = 0;
    for (const FakeTask &thread : threads) {
        scratch.write(folder / "task" / std::to_string(thread.id) / "stat", statOf(thread));
        process.ticks += thread.ticks;
    }
    scratch.write(folder / "stat", statOf(process));
    scratch.write(folder / "cmdline", fmt::format("{0}{1}--flag{1}", process.name, '\0'));
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the folder that this object stands for.
void FakeSystem::removeProcess(TargetId pid)
{
    std::filesystem::remove_all(scratch.path("proc") / std::to_string(pid));
}

std::filesystem::path FakeSystem::writeJob(const std::filesystem::path &path, const std::vector<TargetId> &pids)
{
    return scratch.write("cgroup" / path / "cgroup.procs", fmt::format("{}\n", fmt::join(pids, "\n"))).parent_path();
}

} // namespace corelane::test
