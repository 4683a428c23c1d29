#include "core/formats/perf/jitdump.h"

#include "core/base/idmap.h"
#include "core/base/limits.h"
#include "core/base/namelimit.h"
#include "core/formats/perf/events.h"
#include "core/io/streamwindow.h"
#include "core/symbols/modulefile.h"

#include <QFileInfo>
#include <fmt/format.h>

namespace corelane::perf {
namespace {

std::filesystem::path findJitDump(const TaskChange &announcement, const SymbolSearch &search)
{
    const std::filesystem::path recorded = announcement.mapping.path;
    std::vector<std::filesystem::path> candidates;
    candidates.reserve(search.folders.size() + 3);
    for (const std::filesystem::path &folder : search.folders)
        candidates.push_back(folder / recorded.filename());
    if (!search.sysroot.empty())
        candidates.push_back(search.sysroot / recorded.relative_path());
    candidates.emplace_back(fmt::format("/proc/{}/root{}", announcement.pid, recorded.native()));
    candidates.push_back(recorded);
    const auto found = std::ranges::find_if(candidates, [](const std::filesystem::path &file) {
        return QFileInfo(file).isFile() && QFileInfo(file).isReadable();
    });
    return found == candidates.end() ? "" : *found;
}

class JitDumpReader {
public:
    JitDumpReader(const TaskChange &announcement, bool sharesClock)
        : m_announcement(announcement), m_sharesClock(sharesClock)
    {
    }

    /// Throws `Overrun` at damage. A runtime that was killed leaves its last record unfinished, which is none.
    void read(StreamWindow &window)
    {
        constexpr std::size_t headerBytes = 40;
        constexpr std::size_t entryHeadBytes = 16;
        const std::string_view magic = window.peek(4);
        if (magic != "DTiJ" && magic != "JiTD")
            throw Overrun();
        const std::endian order = magic == "DTiJ" ? std::endian::little : std::endian::big;
        Cursor header(window.peek(headerBytes), order);
        header.seek(8);
        const auto size = header.read<std::uint32_t>();
        header.seek(32);
        const bool countsCycles = (header.read<std::uint64_t>() & 1) != 0;
        m_sharesClock = m_sharesClock && !countsCycles;
        m_hasUsableTimes = m_sharesClock || (!countsCycles && m_announcement.moment.time != 0);
        for (window.skip(size); window.peek(entryHeadBytes).size() == entryHeadBytes;) {
            const auto length = Cursor(window.peek(entryHeadBytes).substr(4), order).read<std::uint32_t>();
            if (length < entryHeadBytes || length > limits::recordBytes)
                throw Overrun();
            const std::string_view record = window.peek(length);
            if (record.size() < length)
                break;
            readRecord(Cursor(record, order));
            window.skip(length);
        }
    }

    std::vector<TaskChange> changes;

private:
    void readRecord(Cursor record)
    {
        constexpr std::uint32_t load = 0;
        constexpr std::uint32_t move = 1;
        const auto kind = record.read<std::uint32_t>();
        if (kind != load && kind != move)
            return;
        record.skip(4);
        const auto time = record.read<std::uint64_t>();
        // The pid, the tid, a copy of the address and, in a move, the old address.
        record.skip(kind == load ? 16 : 24);
        Mapping code{.start = record.read<std::uint64_t>(), .path = std::string(jitName)};
        code.end = code.start + record.read<std::uint64_t>();
        std::string &name = m_namesByIndex[record.read<std::uint64_t>()];
        if (kind == load)
            name = limitedName(readText(record));
        code.symbol = name;
        if (!name.empty())
            changes.push_back({.moment = momentOf(time), .pid = m_announcement.pid, .mapping = std::move(code)});
    }

    /// On another clock, the first function is taken to come with the announcement. That makes all of them a little
    /// early, which is harmless. Without usable times, the last function at an address holds throughout.
    Moment momentOf(std::uint64_t time)
    {
        Moment moment = m_announcement.moment;
        m_firstTime = m_firstTime.value_or(time);
        constexpr std::uint64_t margin = 1'000'000;
        if (m_sharesClock)
            moment.time = std::max(moment.time, time);
        else if (m_hasUsableTimes && time > *m_firstTime + margin)
            moment.time += time - *m_firstTime - margin;
        return std::max(moment, m_announcement.moment);
    }

    const TaskChange &m_announcement;
    bool m_sharesClock;
    bool m_hasUsableTimes = false;
    std::optional<std::uint64_t> m_firstTime;
    IdMap<std::string> m_namesByIndex;
};

} // namespace

bool announcesJitDump(const TaskChange &change)
{
    return change.kind == TaskChange::Kind::Map && change.mapping.path.ends_with(".dump")
        && moduleNameOf(change.mapping).starts_with("jit-");
}

std::vector<TaskChange> readJitDump(const TaskChange &announcement, bool sharesClock, const SymbolSearch &search,
                                    std::vector<std::string> &warnings, const Job &job)
{
    const std::filesystem::path file = findJitDump(announcement, search);
    if (file.empty()) {
        warnings.push_back(fileMessage(announcement.mapping.path, {}, "this list of generated code was not found",
                                       "Put it beside the input to name that code."));
        return {};
    }
    JitDumpReader reader(announcement, sharesClock);
    StreamWindow window(file, job);
    try {
        reader.read(window);
    } catch (const Overrun &) {
        warnings.push_back(
            fileMessage(file, window.offset(), "this list of generated code is damaged, and is read up to here"));
    }
    return std::move(reader.changes);
}

} // namespace corelane::perf
