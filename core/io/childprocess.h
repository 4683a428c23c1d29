#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace corelane {

/// An open file descriptor, or -1.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : m_number(number) {}
    ~Descriptor();
    Descriptor(Descriptor &&other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
    Descriptor &operator=(Descriptor &&other) noexcept
    {
        std::swap(m_number, other.m_number);
        return *this;
    }

    [[nodiscard]] int number() const { return m_number; }

private:
    int m_number;
};

/// A two-way connection to a child. Close `theirs` once the child has it.
struct Channel {
    Channel();

    /// False if the other end is closed.
    bool send(std::string_view bytes) const; // NOLINT(modernize-use-nodiscard)
    /// Up to `count` bytes. Unset if none came within `timeout`, and empty once the other end is closed.
    [[nodiscard]] std::optional<std::string> receive(std::size_t count, std::chrono::milliseconds timeout) const;

    Descriptor ours;
    Descriptor theirs;
};

/// How a process ended: by a signal if that is not 0, else with an exit status.
struct Ending {
    int status = 0;
    int signal = 0;

    [[nodiscard]] static Ending ofWaitStatus(int status);
    /// As a shell gives it.
    [[nodiscard]] int exitStatus() const { return signal != 0 ? 128 + signal : status; }
    bool operator==(const Ending &) const = default;
};

/// "exited with status 3", "was ended by signal 11 (Segmentation fault)"
[[nodiscard]] std::string describe(Ending ending);

struct ChildSetup {
    /// Our descriptor and the number that it has in the child, in order.
    std::vector<std::pair<int, int>> descriptors;
    /// Out of the reach of the terminal's Ctrl+C.
    bool hasOwnGroup = false;
};

/// A program that never outlives this object. Unlike `QProcess`, it passes arguments that are no UTF-8 unchanged.
class ChildProcess {
public:
    /// The first word is the program's path. Throws `FileError` if it cannot be started.
    ChildProcess(std::vector<std::string> words, const ChildSetup &setup);
    ~ChildProcess();
    ChildProcess(const ChildProcess &) = delete;
    ChildProcess &operator=(const ChildProcess &) = delete;

    [[nodiscard]] int pid() const { return m_pid; }
    /// Unset while it runs.
    [[nodiscard]] std::optional<Ending> ending();
    Ending wait();
    void send(int signal);

private:
    void reap(int options);

    int m_pid = -1;
    std::optional<Ending> m_ending;
};

/// A program or library that is installed with Corelane, in lib/corelane.
[[nodiscard]] std::filesystem::path installedPart(std::string_view name);

} // namespace corelane
