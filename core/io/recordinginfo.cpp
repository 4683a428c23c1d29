#include "core/io/recordinginfo.h"

#include "core/base/limits.h"
#include "core/io/cursor.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace corelane {
namespace {

template<class Item, class Convert>
QJsonArray jsonArrayOf(const std::vector<Item> &items, const Convert &convert)
{
    QJsonArray array;
    for (const Item &item : items)
        array.append(convert(item));
    return array;
}

std::int64_t integerBelow(std::int64_t limit, const QJsonValue &value)
{
    const std::int64_t number = value.toInteger(-1);
    if (number < 0 || number >= limit)
        throw Overrun();
    return number;
}

SeenCommandLine commandLineFromJson(const QJsonValue &json)
{
    SeenCommandLine seen{integerBelow(INT32_MAX, json["pid"]), integerBelow(limits::time, json["time"])};
    for (const QJsonValue word : json["words"].toArray())
        seen.words.push_back(word.toString().toStdString());
    return seen;
}

RecordingInfo infoFromJson(const QJsonObject &json)
{
    RecordingInfo info{.quota = std::clamp(json["quota"].toDouble(), 0.0, double(limits::cores))};
    if (json.contains("start"))
        info.start = integerBelow(limits::time, json["start"]);
    if (json.contains("end"))
        info.end = integerBelow(limits::time, json["end"]);
    for (const QJsonValue cpu : json["affinity"].toArray())
        info.affinity.push_back(integerBelow(limits::cores, cpu));
    if (json.contains("command"))
        info.command = commandLineFromJson(json["command"]);
    for (const QJsonValue seen : json["command_lines"].toArray())
        info.commandLines.push_back(commandLineFromJson(seen));
    for (const QJsonValue thread : json["threads"].toArray())
        info.threads.push_back({integerBelow(INT32_MAX, thread["pid"]), integerBelow(INT32_MAX, thread["tid"]),
                                thread["state"].toString().toStdString()[0], integerBelow(limits::cores, thread["cpu"]),
                                thread["sleeps_in"].toString().toStdString()});
    return info;
}

} // namespace

void attachRecordingInfo(const std::filesystem::path &file, const RecordingInfo &info)
{
    const auto commandLineJson = [](const SeenCommandLine &seen) {
        return QJsonObject{{"pid", qint64(seen.pid)},
                           {"time", qint64(seen.time)},
                           {"words", jsonArrayOf(seen.words, QString::fromStdString)}};
    };
    const auto threadJson = [](const InitialThread &thread) {
        return QJsonObject{{"pid", qint64(thread.pid)},
                           {"tid", qint64(thread.tid)},
                           {"state", QString(QLatin1Char(thread.state))},
                           {"cpu", qint64(thread.cpu)},
                           {"sleeps_in", QString::fromStdString(thread.sleepsIn)}};
    };
    QJsonObject json{{"affinity", jsonArrayOf(info.affinity, [](std::int64_t cpu) { return qint64(cpu); })},
                     {"quota", info.quota},
                     {"command_lines", jsonArrayOf(info.commandLines, commandLineJson)},
                     {"threads", jsonArrayOf(info.threads, threadJson)}};
    if (info.command)
        json["command"] = commandLineJson(*info.command);
    if (info.start)
        json["start"] = qint64(*info.start);
    if (info.end)
        json["end"] = qint64(*info.end);
    const QByteArray text = QJsonDocument(json).toJson(QJsonDocument::Compact);
    appendAttachment(file, RecordingInfo::attachment, *openMemory({text.data(), std::size_t(text.size())}));
}

std::optional<RecordingInfo> readRecordingInfo(Attachments &attachments, const Job &job)
{
    std::optional<RecordingInfo> info;
    const auto parse = [&](ByteStream &content, std::uint32_t /*version*/) {
        const WholeStream whole = readWhole(content, RecordingInfo::attachment.name);
        const QJsonDocument json = QJsonDocument::fromJson(QByteArray::fromStdString(whole.bytes));
        if (!whole.damage.empty() || !json.isObject())
            throw Overrun();
        info = infoFromJson(json.object());
    };
    attachments.read(RecordingInfo::attachment, parse, job);
    return info;
}

} // namespace corelane
