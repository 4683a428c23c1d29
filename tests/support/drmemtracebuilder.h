#pragma once

#include "core/trace/records.h"
#include "tests/support/scratch.h"

namespace corelane::test {

/// The records of one drmemtrace input.
class DrInput {
public:
    /// 2024-01-01 in the format's microseconds since 1601.
    static constexpr std::uint64_t epoch = 13'348'540'800'000'000;
    /// x86-64, with system call numbers and their blocking markers.
    static constexpr std::uint64_t usualFileType = filetype::x64 | 0xc00;

    /// Begins with the header, and the thread and its process.
    explicit DrInput(std::int64_t tid, std::int64_t pid = 1, std::uint64_t fileType = usualFileType,
                     std::uint64_t version = 7);

    DrInput &record(RecordType type, std::uint16_t size = 0, std::uint64_t value = 0);
    DrInput &marker(Marker kind, std::uint64_t value = 0);
    DrInput &thread(std::int64_t tid, std::int64_t pid = 1);
    /// A timestamp of so many microseconds after `epoch`, and a CPU.
    DrInput &stamp(std::uint64_t microseconds, std::int64_t cpu);
    /// Plain ones of 4 bytes, each after the last.
    DrInput &instructions(std::int64_t count);
    /// Sets the pc of the next instruction.
    DrInput &at(std::uint64_t pc);
    /// One instruction of 4 bytes, after which the next is at `target`.
    DrInput &branch(RecordType type, std::uint64_t target);
    DrInput &load(std::uint64_t address, std::uint16_t size = 8);
    DrInput &store(std::uint64_t address, std::uint16_t size = 8);
    DrInput &syscall(std::uint64_t number, bool mayBlock = false);
    /// Ends a chunk as the tracer does, and repeats the last stamp at the start of the next.
    DrInput &newChunk();
    /// The thread's exit and the footer.
    DrInput &exit();

    [[nodiscard]] const std::vector<Record> &records() const { return m_records; }
    /// A plain input.
    [[nodiscard]] std::string bytes() const;
    /// A zip with a member for each chunk.
    [[nodiscard]] std::string zip() const;
    /// Writes `zip` into `folder` under a name that sorts by tid, and returns that folder.
    std::filesystem::path writeTo(Scratch &scratch, const std::filesystem::path &folder = "trace") const;

private:
    std::vector<Record> m_records;
    std::vector<std::size_t> m_chunkStarts{0};
    std::int64_t m_tid = 0;
    std::uint64_t m_pc = 0x1000;
    std::uint64_t m_microseconds = 0;
    std::int64_t m_cpu = 0;
};

[[nodiscard]] std::string bytesOf(std::span<const Record> records);
/// Written by libzip, with members named `chunk.N`. Level 0 stores them as they are.
[[nodiscard]] std::string zipOf(const std::vector<std::string> &members, unsigned level = 6);
/// The `cpu_schedule.bin.zip` that the tracer would write for these.
[[nodiscard]] std::string cpuScheduleOf(const std::vector<DrInput> &inputs);
/// Writes the inputs and their CPU schedule, and returns the folder.
std::filesystem::path writeDrmemtrace(Scratch &scratch, const std::vector<DrInput> &inputs,
                                      const std::filesystem::path &folder = "trace");

} // namespace corelane::test
