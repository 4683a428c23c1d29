#pragma once

#include "tests/support/scratch.h"

#include <QProcess>

namespace corelane::test {

/// Compiles a program to record, as `workload` in `scratch`, and returns its path.
///
///     workload spin MS    five threads, worker-0 to worker-4, each use MS of CPU time in work0 to work4
///     workload churn      starts and ends threads and processes, until it is ended
[[nodiscard]] std::filesystem::path buildWorkload(Scratch &scratch);

/// A child that runs until this object goes.
class Running {
public:
    Running(const std::filesystem::path &program, const QStringList &arguments);
    ~Running();
    Running(const Running &) = delete;
    Running &operator=(const Running &) = delete;

    [[nodiscard]] TargetId pid() const { return m_process.processId(); }
    [[nodiscard]] bool isAlive() { return !m_process.waitForFinished(0); }

private:
    QProcess m_process;
};

/// Empty if perf can record this user's own programs, else the reason to skip a test.
[[nodiscard]] QByteArray whyPerfCannotRecord();

} // namespace corelane::test
