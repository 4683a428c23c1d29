#include "tests/support/drmemtracebuilder.h"

#include "core/base/error.h"

#include <fmt/format.h>
#include <zip.h>

namespace corelane::test {

DrInput::DrInput(std::int64_t tid, std::int64_t pid, std::uint64_t fileType, std::uint64_t version)
{
    record(RecordType::Header, 0, version).marker(Marker::Version, version).marker(Marker::FileType, fileType);
    thread(tid, pid);
}

DrInput &DrInput::record(RecordType type, std::uint16_t size, std::uint64_t value)
{
    m_records.push_back({type, size, value});
    return *this;
}

DrInput &DrInput::marker(Marker kind, std::uint64_t value)
{
    return record(RecordType::Marker, std::uint16_t(kind), value);
}

DrInput &DrInput::thread(std::int64_t tid, std::int64_t pid)
{
    m_tid = tid;
    return record(RecordType::Thread, 4, std::uint64_t(tid)).record(RecordType::Process, 4, std::uint64_t(pid));
}

DrInput &DrInput::stamp(std::uint64_t microseconds, std::int64_t cpu)
{
    m_microseconds = microseconds;
    m_cpu = cpu;
    return marker(Marker::Timestamp, epoch + microseconds).marker(Marker::Cpu, std::uint64_t(cpu));
}

DrInput &DrInput::instructions(std::int64_t count)
{
    for (std::int64_t index = 0; index < count; ++index)
        branch(RecordType::Instruction, m_pc + 4);
    return *this;
}

DrInput &DrInput::at(std::uint64_t pc)
{
    m_pc = pc;
    return *this;
}

DrInput &DrInput::branch(RecordType type, std::uint64_t target)
{
    return record(type, 4, m_pc).at(target);
}

DrInput &DrInput::load(std::uint64_t address, std::uint16_t size)
{
    return record(RecordType::Load, size, address);
}

DrInput &DrInput::store(std::uint64_t address, std::uint16_t size)
{
    return record(RecordType::Store, size, address);
}

DrInput &DrInput::syscall(std::uint64_t number, bool mayBlock)
{
    marker(Marker::Syscall, number);
    return mayBlock ? marker(Marker::MaybeBlocking) : *this;
}

DrInput &DrInput::newChunk()
{
    marker(Marker::ChunkFooter, m_chunkStarts.size() - 1);
    m_chunkStarts.push_back(m_records.size());
    return marker(Marker::RecordOrdinal, m_records.size()).stamp(m_microseconds, m_cpu);
}

DrInput &DrInput::exit()
{
    return record(RecordType::ThreadExit, 4, std::uint64_t(m_tid)).record(RecordType::Footer);
}

std::string DrInput::bytes() const
{
    return bytesOf(m_records);
}

std::string DrInput::zip() const
{
    std::vector<std::string> members;
    for (std::size_t chunk = 0; chunk < m_chunkStarts.size(); ++chunk) {
        const std::size_t end = chunk + 1 < m_chunkStarts.size() ? m_chunkStarts[chunk + 1] : m_records.size();
        members.push_back(bytesOf(std::span(m_records).first(end).subspan(m_chunkStarts[chunk])));
    }
    return zipOf(members);
}

std::filesystem::path DrInput::writeTo(Scratch &scratch, const std::filesystem::path &folder) const
{
    return scratch.write(folder / fmt::format("drmemtrace.test.{:08}.trace.zip", m_tid), zip()).parent_path();
}

std::string bytesOf(std::span<const Record> records)
{
    return {reinterpret_cast<const char *>(records.data()), records.size_bytes()};
}

std::string zipOf(const std::vector<std::string> &members, unsigned level)
{
    const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> memory(
        zip_source_buffer_create(nullptr, 0, 0, nullptr), &zip_source_free);
    zip_t *archive = zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr);
    zip_source_keep(memory.get());
    for (std::size_t index = 0; index < members.size(); ++index) {
        zip_source_t *content = zip_source_buffer(archive, members[index].data(), members[index].size(), 0);
        zip_file_add(archive, fmt::format("chunk.{:04}", index).c_str(), content, 0);
        zip_set_file_compression(archive, index, level == 0 ? ZIP_CM_STORE : ZIP_CM_DEFLATE, level);
    }
    zip_stat_t status;
    if (zip_close(archive) != 0 || zip_source_stat(memory.get(), &status) != 0 || zip_source_open(memory.get()) != 0)
        throw Error("libzip could not write the archive");
    std::string bytes(status.size, '\0');
    zip_source_read(memory.get(), bytes.data(), bytes.size());
    zip_source_close(memory.get());
    return bytes;
}

std::string cpuScheduleOf(const std::vector<DrInput> &inputs)
{
    enum { Tid, Timestamp, Cpu, Start };
    using Entry = std::array<std::uint64_t, 4>;
    std::map<std::uint64_t, std::vector<Entry>> cpus;
    for (const DrInput &input : inputs) {
        Entry entry{};
        bool isRepeat = false;
        for (const Record &record : input.records()) {
            entry[Start] += std::uint64_t(instructionsIn(record));
            isRepeat = isRepeat || record.is(Marker::ChunkFooter);
            if (record.type == RecordType::Thread || record.is(Marker::Timestamp))
                entry[record.type == RecordType::Thread ? Tid : Timestamp] = record.value;
            if (record.is(Marker::Cpu) && !std::exchange(isRepeat, false)) {
                entry[Cpu] = record.value;
                cpus[entry[Cpu]].push_back(entry);
            }
        }
    }
    std::vector<std::string> members;
    for (auto &[cpu, entries] : cpus) {
        std::ranges::stable_sort(entries, {}, [](const Entry &entry) { return entry[Timestamp]; });
        members.emplace_back(reinterpret_cast<const char *>(entries.data()), std::span(entries).size_bytes());
    }
    return members.empty() ? std::string() : zipOf(members);
}

std::filesystem::path writeDrmemtrace(Scratch &scratch, const std::vector<DrInput> &inputs,
                                      const std::filesystem::path &folder)
{
    for (const DrInput &input : inputs)
        input.writeTo(scratch, folder);
    return scratch.write(folder / "cpu_schedule.bin.zip", cpuScheduleOf(inputs)).parent_path();
}

} // namespace corelane::test
