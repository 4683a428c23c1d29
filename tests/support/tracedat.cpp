#include "tests/support/tracedat.h"

#include <fmt/format.h>

namespace corelane::test {
namespace {

constexpr std::uint32_t traceDatPageBytes = 4096;
enum TraceDatEventType : std::uint16_t { PrintType = 5, SwitchType = 300, WakeupType = 301 };

template<class Number>
std::string datNumber(Number value)
{
    return {reinterpret_cast<const char *>(&value), sizeof(value)};
}

std::string datBlob(const std::string &text)
{
    return datNumber<std::uint64_t>(text.size()) + text;
}

std::string datField(std::string_view declaration, int offset, int size)
{
    return fmt::format("\tfield:{};\toffset:{};\tsize:{};\tsigned:1;\n", declaration, offset, size);
}

std::string datLayout(std::string_view name, int type, const std::string &fields, std::string_view format = "\"\"")
{
    return datBlob(fmt::format(
        "name: {}\nID: {}\nformat:\n{}{}{}{}\n{}\nprint fmt: {}\n", name, type,
        datField("unsigned short common_type", 0, 2), datField("unsigned char common_flags", 2, 1),
        datField("unsigned char common_preempt_count", 3, 1), datField("int common_pid", 4, 4), fields, format));
}

/// A name, a tid and a priority.
std::string datTask(TargetId tid)
{
    std::string name = randomScheduleName(tid);
    name.resize(16);
    return name + datNumber(std::int32_t(tid)) + datNumber<std::int32_t>(120);
}

} // namespace

void TraceDatBuilder::add(const KernelEvent &event)
{
    const std::string outgoing =
        datTask(event.from) + datNumber<std::int64_t>(event.reason == EndReason::Sleep ? 1 : 0);
    addPage(event.time, event.core, event.isWake ? WakeupType : SwitchType, event.from,
            (event.isWake ? "" : outgoing) + datTask(event.to));
}

void TraceDatBuilder::addSwitch(Time time, TargetId from, std::int64_t state, TargetId to)
{
    addPage(time, 0, SwitchType, from, datTask(from) + datNumber(state) + datTask(to));
}

void TraceDatBuilder::addMarker(Time time, int core, TargetId tid, std::string_view text)
{
    addPage(time, core, PrintType, tid, datNumber<std::uint64_t>(0) + std::string(text) + '\n' + '\0');
}

void TraceDatBuilder::addPage(Time time, int core, std::uint16_t type, TargetId tid, const std::string &fields)
{
    constexpr std::uint64_t hasCountOfLostEvents = 3U << 30;
    std::string record = datNumber(type) + datNumber<std::uint16_t>(0) + datNumber(std::int32_t(tid)) + fields;
    const auto words = std::uint32_t((record.size() + 3) / 4);
    record.resize(words * 4);
    const std::uint64_t lost = std::exchange(m_lost[core], 0);
    std::string page = datNumber(time)
        + datNumber<std::uint64_t>((record.size() + 4) | (lost > 0 ? hasCountOfLostEvents : 0)) + datNumber(words)
        + record + datNumber(lost);
    page.resize(traceDatPageBytes);
    m_pages.resize(std::max(m_pages.size(), std::size_t(core) + 1));
    m_pages[std::size_t(core)] += page;
}

std::string TraceDatBuilder::bytes(const TraceDatBuilder *instance) const
{
    using namespace std::string_literals;
    std::string file = "\x17\x08\x44tracing6\0\0\x08"s + datNumber(traceDatPageBytes);
    file += "header_page\0"s
        + datBlob(datField("u64 timestamp", 0, 8) + datField("local_t commit", 8, 8) + datField("int overwrite", 8, 1)
                  + datField("char data", 16, traceDatPageBytes - 16));
    file += "header_event\0"s + datBlob("# compressed entry header\n");
    file += datNumber<std::uint32_t>(1)
        + datLayout("print", PrintType, datField("unsigned long ip", 8, 8) + datField("char buf[]", 16, 0));
    file += datNumber<std::uint32_t>(1) + "sched\0"s + datNumber<std::uint32_t>(2);
    file += datLayout("sched_switch", SwitchType,
                      datField("char prev_comm[16]", 8, 16) + datField("pid_t prev_pid", 24, 4)
                          + datField("long prev_state", 32, 8) + datField("char next_comm[16]", 40, 16)
                          + datField("pid_t next_pid", 56, 4),
                      switchFormat);
    file += datLayout("sched_wakeup", WakeupType, datField("char comm[16]", 8, 16) + datField("pid_t pid", 24, 4));
    // No kernel symbols, printk formats or saved names.
    file += datNumber<std::uint32_t>(0) + datNumber<std::uint32_t>(0) + datBlob("");
    const auto option = [](std::uint16_t id, const std::string &data) {
        return datNumber(id) + datNumber(std::uint32_t(data.size())) + data;
    };
    file += datNumber(std::uint32_t(m_pages.size())) + "options  \0"s + (clock.empty() ? "" : option(4, ""))
        + (uname.empty() ? "" : option(5, uname + '\0'));
    const std::size_t placeOfOffset = file.size() + 6;
    file += (instance ? option(3, datNumber<std::uint64_t>(0) + "extra\0"s) : "") + datNumber<std::uint16_t>(0);
    const std::string clockText = clock.empty() ? "" : datBlob("local [" + clock + "]");
    appendBuffer(file, clockText);
    if (instance) {
        file.replace(placeOfOffset, 8, datNumber<std::uint64_t>(file.size()));
        instance->appendBuffer(file, clockText);
    }
    return file;
}

void TraceDatBuilder::appendBuffer(std::string &file, const std::string &clockText) const
{
    file.append("flyrecord", 10);
    const std::size_t dataStart =
        ((file.size() + 16 * m_pages.size() + clockText.size()) / traceDatPageBytes + 1) * traceDatPageBytes;
    std::string data;
    for (const std::string &pages : m_pages) {
        file += datNumber<std::uint64_t>(dataStart + data.size()) + datNumber<std::uint64_t>(pages.size());
        data += pages;
    }
    file += clockText;
    file.resize(dataStart);
    file += data;
}

} // namespace corelane::test
