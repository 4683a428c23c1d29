#include "core/formats/otf/events.h"

#include "core/base/tickrate.h"
#include "core/formats/otf/textfile.h"

#include <bit>

namespace corelane::otf {
namespace {

class EventReader {
public:
    EventReader(const std::filesystem::path &file, const Definitions &definitions, ThreadLogs &logs, DamageLog &damage)
        : m_file(file), m_definitions(definitions), m_logs(logs), m_damage(damage), m_rate(definitions.ticksPerSecond)
    {
    }

    bool readLine(Fields &fields)
    {
        if (fields.atNumber())
            return readTime(fields);
        if (fields.accept('*'))
            return readThread(fields);
        const bool isComment = fields.accept('#');
        const std::string_view keyword = isComment ? "#" : fields.keyword();
        if (keyword.empty() || !m_log)
            return isComment;
        if (keyword == "E" || keyword == "ENTER")
            return readEnterOrLeave(fields, true);
        if (keyword == "L" || keyword == "LEAVE")
            return readEnterOrLeave(fields, false);
        if (keyword == "CNT" || keyword == "COUNTER")
            return readCounter(fields);
        if (keyword == "S" || keyword == "SEND")
            return readMessage(fields, true);
        if (keyword == "R" || keyword == "RECEIVE")
            return readMessage(fields, false);
        if (keyword == "K" || keyword == "KEY")
            readKeyValue(fields);
        else
            readOther(keyword, fields);
        return true;
    }

private:
    bool readTime(Fields &fields)
    {
        std::uint64_t ticks = 0;
        if (!fields.number(ticks) || !fields.atLineEnd())
            return false;
        if (const std::optional<Time> time = m_rate.nanoseconds(ticks))
            m_time = *time;
        else
            m_damage.note(timeOutOfRange, m_file);
        return true;
    }

    bool readThread(Fields &fields)
    {
        std::uint64_t process = 0;
        if (!fields.number(process) || !fields.atLineEnd())
            return false;
        if (!m_log || process != m_process)
            switchTo(process);
        return true;
    }

    void switchTo(std::uint64_t process)
    {
        ThreadLog *&known = m_knownLogs[process];
        if (!known) {
            known = &m_logs[process];
            known->file = m_file;
            checkThreadCount(m_logs.size(), m_file);
        }
        m_log = known;
        m_process = process;
    }

    bool readEnterOrLeave(Fields &fields, bool isEnter)
    {
        std::uint64_t region = 0;
        if ((fields.atNumber() && !fields.number(region)) || !fields.atKeywordOrLineEnd())
            return false;
        if (isEnter)
            m_log->enter(m_log->event(m_time), region);
        else
            m_log->leave(m_log->event(m_time), region != 0 ? std::optional(region) : std::nullopt);
        return true;
    }

    bool readCounter(Fields &fields)
    {
        std::uint64_t counter = 0;
        std::uint64_t bits = 0;
        if (!fields.number(counter) || !fields.field("V", "VALUE", bits) || !fields.atKeywordOrLineEnd())
            return false;
        ++m_log->counterRecords;
        m_log->count(m_log->event(m_time), counter, m_definitions.counterValue(counter, bits));
        return true;
    }

    bool readMessage(Fields &fields, bool isSend)
    {
        MessageEnd end;
        std::uint64_t bytes = 0;
        if (!fields.number(end.peer) || !fields.field("L", "LEN", bytes) || !fields.field("T", "TAG", end.tag)
            || !fields.field("C", "COMM", end.communicator) || !fields.atKeywordOrLineEnd())
            return false;
        m_log->message(m_log->event(m_time), isSend, end, bytes);
        return true;
    }

    /// It belongs to the event after it.
    void readKeyValue(Fields &fields)
    {
        enum ValueType : std::uint64_t {
            Int8 = 1,
            Int16 = 3,
            Int32 = 5,
            Int64 = 7,
            Float = 9,
            Double = 10,
            Bytes = 11
        };
        std::uint64_t key = 0;
        std::uint64_t type = 0;
        std::uint64_t bits = 0;
        m_log->event(m_time);
        if (!fields.number(key) || !fields.field("Y", "TYPE", type) || fields.keyword().empty())
            return;
        const auto name = m_definitions.keys.find(key);
        ArgumentWriter &writer = m_log->nextArguments.key(
            name != m_definitions.keys.end() ? name->second.substr(0, 256) : fmt::format("key {}", key));
        if (const std::string_view text = fields.restOfLine(); type == Bytes || !fields.number(bits))
            writer.text(text.substr(0, text.find_first_not_of("0123456789abcdef")));
        else if (type == Float || type == Double)
            writer.number(type == Float ? std::bit_cast<float>(std::uint32_t(bits)) : std::bit_cast<double>(bits));
        else if (const int spare = 64 - (8 << (type / 2 % 4));
                 type == Int8 || type == Int16 || type == Int32 || type == Int64)
            writer.number(std::int64_t(bits << spare) >> spare);
        else
            writer.number(bits);
    }

    void readOther(std::string_view keyword, Fields &fields)
    {
        static const std::map<std::string_view, std::string_view> names{{"#", "comment"},
                                                                        {"PB", "process begin"},
                                                                        {"PE", "process end"},
                                                                        {"COP", "collective operation"},
                                                                        {"COPB", "collective begin"},
                                                                        {"COPE", "collective end"}};
        if (const std::string_view rest = fields.restOfLine(); !rest.empty())
            m_log->nextArguments.key("fields").text(rest);
        m_log->instant(m_log->event(m_time), names.contains(keyword) ? names.at(keyword) : keyword);
    }

    const std::filesystem::path &m_file;
    const Definitions &m_definitions;
    ThreadLogs &m_logs;
    DamageLog &m_damage;
    TickRate m_rate;
    /// A stream of many processes changes between them at nearly every event, too often for a search of `m_logs`.
    IdMap<ThreadLog *> m_knownLogs;
    ThreadLog *m_log = nullptr;
    std::uint64_t m_process = 0;
    Time m_time = 0;
};

} // namespace

void readEvents(const std::filesystem::path &file, const Definitions &definitions, ThreadLogs &logs, DamageLog &damage,
                const Job &job, const std::function<void(std::uint64_t)> &onProgress)
{
    EventReader reader(file, definitions, logs, damage);
    readRecords(
        file, damage, job, [&reader](Fields &fields) { return reader.readLine(fields); }, onProgress);
}

} // namespace corelane::otf
