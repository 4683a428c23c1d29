#include "models/document/savedview.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/io/bytestream.h"
#include "core/io/outputfile.h"
#include "core/io/privatefolder.h"
#include "core/scheduler/optionlist.h"
#include "core/trace/slices.h"

#include <QCryptographicHash>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QStandardPaths>
#include <fmt/format.h>

#include <set>

namespace corelane {
namespace {

constexpr std::array axisNames{"nanoseconds", "steps"};
constexpr std::array scheduleNames{"recorded", "replay", "simulated", "predicted"};

class NewerView : public FileError {
public:
    using FileError::FileError;
};

/// Calls `visit(name, member)` for each option of a list. `--block-scale` is stored as "block_scale".
template<class Option, class Options, class Visit>
void forEachOption(std::span<const Option> list, Options &options, Visit visit)
{
    for (const Option &option : list) {
        const QByteArray name = QByteArray(option.flag.data(), std::ssize(option.flag)).sliced(2).replace('-', '_');
        std::visit([&](auto member) { visit(name.constData(), options.*member); }, option.member);
    }
}

QJsonValue toJson(std::int64_t number)
{
    return qint64(number);
}
QJsonValue toJson(double number)
{
    return number;
}
QJsonValue toJson(bool flag)
{
    return flag;
}

QJsonValue toJson(const std::string &text)
{
    return QString::fromStdString(text);
}

QJsonValue toJson(const std::vector<std::string> &texts)
{
    QJsonArray list;
    for (const std::string &text : texts)
        list.append(toJson(text));
    return list;
}

template<class Option, class Options>
QJsonObject optionsJson(std::span<const Option> list, const Options &options)
{
    QJsonObject object;
    forEachOption(list, options, [&](const char *name, const auto &value) { object[name] = toJson(value); });
    return object;
}

QJsonValue toJson(const std::optional<Span> &span)
{
    return span ? QJsonArray{toJson(span->begin), toJson(span->end)} : QJsonValue();
}

/// Names for the tracks that suit any copy of the trace, by kind and index. A thread is "JOB/PID/TID", a slice track or
/// counter its own id, and "#N" marks the Nth later one that would have the same key.
std::map<TrackKind, std::vector<QString>> trackKeys(const Trace &trace)
{
    std::map<TrackKind, std::vector<QString>> keys{
        {TrackKind::Thread, {}}, {TrackKind::Slices, {}}, {TrackKind::Counter, {}}};
    std::map<std::pair<TrackKind, QString>, int> uses;
    const auto add = [&](TrackKind kind, const QString &key) {
        const int earlier = uses[{kind, key}]++;
        keys[kind].push_back(earlier == 0 ? key : key + '#' + QString::number(earlier));
    };
    for (const Thread &thread : trace.threads)
        add(TrackKind::Thread,
            QString::fromStdString(fmt::format("{}/{}/{}", fmt::join(thread.job, "."),
                                               thread.pid ? std::to_string(*thread.pid) : "", thread.tid)));
    const auto addOwned = [&](TrackKind kind, const auto &tracks) {
        for (const auto &track : tracks)
            add(kind, QString::fromStdString(track.id));
    };
    if (trace.slices) {
        addOwned(TrackKind::Slices, trace.slices->tracks);
        addOwned(TrackKind::Counter, trace.slices->counters);
    }
    return keys;
}

QJsonObject schedulerJson(const SchedulerOptions &options)
{
    QJsonObject object = optionsJson(schedulerOptionList(), options);
    object["cores"] = toJson(options.cores);
    QJsonArray priorities;
    for (const auto &[tid, priority] : options.priorities)
        priorities.append(QJsonObject{{"tid", toJson(tid)}, {"priority", priority}});
    QJsonArray bindings;
    for (const auto &[tid, cores] : options.bindings) {
        QJsonArray list;
        for (const std::int64_t core : cores)
            list.append(toJson(core));
        bindings.append(QJsonObject{{"tid", toJson(tid)}, {"cores", list}});
    }
    object["priorities"] = priorities;
    object["bindings"] = bindings;
    return object;
}

QJsonObject whatIfJson(const WhatIf &whatIf)
{
    QJsonArray faster;
    for (const Speedup &speedup : whatIf.faster)
        faster.append(QJsonObject{{"function", QString::fromStdString(speedup.function)}, {"factor", speedup.factor}});
    QJsonArray locks;
    for (const std::string &lock : whatIf.withoutLocks)
        locks.append(QString::fromStdString(lock));
    return {{"cores", toJson(whatIf.cores)}, {"faster", faster}, {"without_locks", locks}};
}

QJsonObject comparisonJson(const SavedComparison &b)
{
    QJsonArray paths;
    for (const std::filesystem::path &path : b.paths)
        paths.append(QString::fromStdString(path));
    return {{"paths", paths},
            {"schedule", scheduleNames.at(std::size_t(b.choice.kind))},
            {"scheduler", schedulerJson(b.choice.options)},
            {"what_if", whatIfJson(b.choice.whatIf)}};
}

QJsonObject viewJson(const Trace &trace, const ViewState &view)
{
    const auto keys = trackKeys(trace);
    const auto trackJson = [&](const TrackId &track) {
        const QString key = keys.contains(track.kind) ? keys.at(track.kind).at(track.index)
            : track.name.empty()                      ? QString::number(track.index)
                                                      : QString::fromStdString(track.name);
        return QJsonObject{{"kind", trackKindNames.at(std::size_t(track.kind))}, {"key", key}};
    };
    const auto threadsJson = [&](const std::vector<ThreadIndex> &threads) {
        QJsonArray list;
        for (const ThreadIndex thread : threads)
            list.append(keys.at(TrackKind::Thread)[thread]);
        return list;
    };
    const std::optional<PathTarget> &target = view.timeline.pathTarget;
    QJsonArray pins;
    std::ranges::transform(view.timeline.pins, std::back_inserter(pins), trackJson);
    QJsonArray folded;
    QJsonArray unfolded;
    for (const auto &[track, isFolded] : view.timeline.folds)
        (isFolded ? folded : unfolded).append(trackJson(track));
    QJsonArray marks;
    for (const Mark &mark : view.timeline.marks)
        marks.append(QJsonObject{{"time", toJson(mark.time)},
                                 {"axis", axisNames.at(std::size_t(mark.axis))},
                                 {"note", QString::fromStdString(mark.note)}});
    return {{"corelane_view", savedViewVersion},
            {"trace_span", toJson(trace.span)},
            {"schedule", scheduleNames.at(std::size_t(view.choice.kind))},
            {"scheduler", schedulerJson(view.choice.options)},
            {"what_if", whatIfJson(view.choice.whatIf)},
            {"options", optionsJson(analysisOptionList(), view.options)},
            {"zoom", toJson(view.zoom)},
            {"range", toJson(view.range)},
            {"threads", view.threads ? threadsJson(*view.threads) : QJsonValue()},
            {"pins", pins},
            {"only_pins", view.timeline.showsOnlyPins},
            {"folded", folded},
            {"unfolded", unfolded},
            {"fold_threads", view.timeline.foldsThreads},
            {"marks", marks},
            {"colour_by", colourByNames.at(std::size_t(view.timeline.colourBy))},
            {"critical_path", view.timeline.showsCriticalPath},
            {"critical_path_to",
             target ? QJsonObject{{"threads", threadsJson({target->thread})}, {"span", toJson(target->span)}}
                    : QJsonValue()},
            {"selection",
             QJsonObject{{"threads", threadsJson(view.selection.threads)},
                         {"span", toJson(view.selection.span)},
                         {"name", QString::fromStdString(view.selection.name)}}},
            {"tab", QString::fromStdString(view.position.tab)},
            {"scroll", view.position.scroll},
            {"compare", view.comparison ? comparisonJson(*view.comparison) : QJsonValue()},
            {"compare_offset", toJson(view.timeline.compareOffset)}};
}

/// A missing key keeps its default; one of the wrong kind is an error, never a guess.
class ViewReader {
public:
    ViewReader(std::filesystem::path file, const Trace &trace) : m_file(std::move(file))
    {
        for (const auto &[kind, keys] : trackKeys(trace)) {
            for (std::uint32_t index = 0; index < keys.size(); ++index)
                m_indexes[{kind, keys[index]}] = index;
        }
    }

    [[nodiscard]] ViewState view(const QJsonObject &object) const
    {
        ViewState view{.choice = choice(object), .zoom = span(object, "zoom"), .range = span(object, "range")};
        if (!object["threads"].isNull() && object.contains("threads"))
            view.threads = threads(object);
        view.options = analysisOptions(object);
        TimelineOptions &timeline = view.timeline;
        timeline.pins = tracks(object, "pins");
        for (const bool isFolded : {true, false}) {
            for (const TrackId &track : tracks(object, isFolded ? "folded" : "unfolded"))
                timeline.folds[track] = isFolded;
        }
        read(object, "only_pins", timeline.showsOnlyPins);
        read(object, "fold_threads", timeline.foldsThreads);
        for (const QJsonValue &mark : list(object, "marks"))
            timeline.marks.push_back({time(mark["time"], "marks"), named<Axis>(mark.toObject(), "axis", axisNames),
                                      mark["note"].toString().toStdString()});
        timeline.colourBy = named<ColourBy>(object, "colour_by", colourByNames);
        read(object, "critical_path", timeline.showsCriticalPath);
        if (object.contains("compare_offset"))
            timeline.compareOffset = time(object["compare_offset"], "compare_offset");
        if (const QJsonObject target = part(object, "critical_path_to"); !target.isEmpty()) {
            require(threads(target).size() == 1 && span(target, "span"), "critical_path_to");
            timeline.pathTarget = {threads(target).front(), *span(target, "span")};
        }
        const QJsonObject selected = part(object, "selection");
        view.selection = {threads(selected), span(selected, "span"), selected["name"].toString().toStdString()};
        view.position = {object["tab"].toString().toStdString(), std::max(object["scroll"].toInt(), 0)};
        if (const QJsonObject b = part(object, "compare"); !b.isEmpty()) {
            view.comparison = {.choice = choice(b)};
            for (const QJsonValue &path : list(b, "paths"))
                view.comparison->paths.emplace_back(path.toString().toStdString());
        }
        return view;
    }

    [[nodiscard]] std::optional<Span> span(const QJsonObject &object, const char *name) const
    {
        if (object[name].isNull() || object[name].isUndefined())
            return std::nullopt;
        const Span result{time(object[name][0], name), time(object[name][1], name)};
        require(result.begin <= result.end, name);
        return result;
    }

private:
    void require(bool holds, std::string_view name) const
    {
        if (!holds)
            throw FileError(m_file, {}, fmt::format("\"{}\" has a value that no view can have", name),
                            "Save the view again.");
    }

    [[nodiscard]] std::int64_t integer(const QJsonValue &value, const char *name) const
    {
        require(value.toInteger(0) == value.toInteger(1), name);
        return value.toInteger();
    }

    [[nodiscard]] Time time(const QJsonValue &value, const char *name) const
    {
        const Time result = integer(value, name);
        require(result >= -limits::time && result <= limits::time, name);
        return result;
    }

    [[nodiscard]] std::vector<QJsonValue> list(const QJsonObject &object, const char *name) const
    {
        require(!object.contains(name) || object[name].isArray(), name);
        const QJsonArray array = object[name].toArray();
        return {array.begin(), array.end()};
    }

    template<class Value>
    void read(const QJsonObject &object, const char *name, Value &target) const
    {
        const QJsonValue value = object[name];
        if (value.isUndefined())
            return;
        require(std::is_same_v<Value, bool> ? value.isBool() : value.isDouble(), name);
        if constexpr (std::is_same_v<Value, std::int64_t>)
            target = integer(value, name);
        else
            target = value.toVariant().value<Value>();
    }

    void read(const QJsonObject &object, const char *name, std::string &target) const
    {
        require(!object.contains(name) || object[name].isString(), name);
        target = object[name].toString(QString::fromStdString(target)).toStdString();
    }

    void read(const QJsonObject &object, const char *name, std::vector<std::string> &target) const
    {
        for (const QJsonValue &text : list(object, name)) {
            require(text.isString(), name);
            target.push_back(text.toString().toStdString());
        }
    }

    [[nodiscard]] AnalysisOptions analysisOptions(const QJsonObject &view) const
    {
        require(!view.contains("options") || view["options"].isObject(), "options");
        AnalysisOptions options;
        forEachOption(analysisOptionList(), options,
                      [&](const char *name, auto &value) { read(view["options"].toObject(), name, value); });
        for (const AnalysisOption &option : analysisOptionList())
            require(option.choices.empty()
                        || std::ranges::count(option.choices, options.*std::get<AnalysisOption::Text>(option.member))
                            > 0,
                    "options");
        return options;
    }

    template<class Enum>
    [[nodiscard]] Enum named(const QJsonObject &object, const char *name, std::span<const char *const> names) const
    {
        const auto found = std::ranges::find(names, object[name].toString().toStdString());
        require(found != names.end() || !object.contains(name), name);
        return found == names.end() ? Enum() : Enum(found - names.begin());
    }

    [[nodiscard]] QJsonObject part(const QJsonObject &object, const char *name) const
    {
        require(!object.contains(name) || object[name].isNull() || object[name].isObject(), name);
        return object[name].toObject();
    }

    [[nodiscard]] ScheduleChoice choice(const QJsonObject &object) const
    {
        return {named<ScheduleKind>(object, "schedule", scheduleNames), scheduler(part(object, "scheduler")),
                whatIf(part(object, "what_if"))};
    }

    [[nodiscard]] WhatIf whatIf(const QJsonObject &object) const
    {
        WhatIf result;
        read(object, "cores", result.cores);
        require(result.cores >= 0 && result.cores <= std::int64_t(limits::cores), "cores");
        for (const QJsonValue &entry : list(object, "faster")) {
            result.faster.push_back({entry["function"].toString().toStdString(), entry["factor"].toDouble()});
            require(result.faster.back().factor >= Speedup::leastFactor, "faster");
        }
        for (const QJsonValue &lock : list(object, "without_locks"))
            result.withoutLocks.push_back(lock.toString().toStdString());
        return result;
    }

    /// Sorted.
    [[nodiscard]] std::vector<ThreadIndex> threads(const QJsonObject &object) const
    {
        std::vector<ThreadIndex> result;
        for (const TrackId &thread : tracks(object, "threads")) {
            require(thread.kind == TrackKind::Thread, "threads");
            result.push_back(thread.index);
        }
        std::ranges::sort(result);
        return result;
    }

    /// A bare key is a thread, which is the only kind of track that version 1 had.
    [[nodiscard]] TrackId track(const QJsonValue &value) const
    {
        const auto kind =
            value.isString() ? TrackKind::Thread : named<TrackKind>(value.toObject(), "kind", trackKindNames);
        const QString key = (value.isString() ? value : value["key"]).toString();
        if (kind != TrackKind::Thread && kind != TrackKind::Slices && kind != TrackKind::Counter)
            return kind < TrackKind::Group ? TrackId{kind, key.toUInt()} : TrackId{kind, 0, key.toStdString()};
        const auto found = m_indexes.find({kind, key});
        if (found == m_indexes.end())
            throw FileError(
                m_file, {},
                fmt::format("this trace has no {} \"{}\"", trackKindNames.at(std::size_t(kind)), key.toStdString()),
                "Open the view with the trace that it was saved from.");
        return {kind, found->second};
    }

    [[nodiscard]] std::vector<TrackId> tracks(const QJsonObject &object, const char *name) const
    {
        std::vector<TrackId> result;
        std::set<TrackId> seen;
        for (const QJsonValue &value : object[name].isNull() ? std::vector<QJsonValue>() : list(object, name)) {
            if (const TrackId found = track(value); seen.insert(found).second)
                result.push_back(found);
        }
        return result;
    }

    [[nodiscard]] SchedulerOptions scheduler(const QJsonObject &object) const
    {
        SchedulerOptions options;
        read(object, "cores", options.cores);
        forEachOption(schedulerOptionList(), options,
                      [&](const char *name, auto &value) { read(object, name, value); });
        for (const QJsonValue &entry : list(object, "priorities"))
            options.priorities[integer(entry["tid"], "priorities")] =
                int(std::clamp<std::int64_t>(integer(entry["priority"], "priorities"), INT_MIN, INT_MAX));
        for (const QJsonValue &entry : list(object, "bindings")) {
            for (const QJsonValue &core : list(entry.toObject(), "cores"))
                options.bindings[integer(entry["tid"], "bindings")].push_back(integer(core, "bindings"));
        }
        return options;
    }

    std::filesystem::path m_file;
    std::map<std::pair<TrackKind, QString>, std::uint32_t> m_indexes;
};

QJsonObject readViewFile(const std::filesystem::path &file)
{
    QJsonParseError problem{};
    const QJsonDocument document =
        QJsonDocument::fromJson(QByteArray::fromStdString(readWhole(*openFile(file), file).bytes), &problem);
    const std::string_view nextStep = "Give a file made with File > Save view.";
    if (problem.error != QJsonParseError::NoError)
        throw FileError(file, problem.offset, "this is not JSON: " + problem.errorString().toStdString(), nextStep);
    const double version = document["corelane_view"].toDouble();
    if (version < 1)
        throw FileError(file, {}, "this is not a Corelane view", nextStep);
    if (version > savedViewVersion)
        throw NewerView(file, {},
                        fmt::format("this view has version {}, and this Corelane reads up to version {}", version,
                                    savedViewVersion),
                        "Open it with a newer Corelane; it has been left as it is.");
    return document.object();
}

std::filesystem::path rememberedViewFile(const Trace &trace)
{
    QCryptographicHash hash(QCryptographicHash::Sha256);
    for (const std::filesystem::path &path : trace.paths) {
        std::error_code ignored;
        hash.addData(std::filesystem::canonical(path, ignored).string() + '\0');
    }
    const std::filesystem::path data =
        QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation).toStdString();
    return data / "corelane/views" / (hash.result().toHex().left(32).toStdString() + ".json");
}

} // namespace

void saveView(const std::filesystem::path &file, const Trace &trace, const ViewState &view)
{
    OutputFile output(file, OutputFile::Private);
    output.write(QJsonDocument(viewJson(trace, view)).toJson().toStdString());
    output.commit();
}

ViewState loadView(const std::filesystem::path &file, const Trace &trace)
{
    return ViewReader(file, trace).view(readViewFile(file));
}

ViewState rememberedView(const Trace &trace)
{
    const std::filesystem::path file = rememberedViewFile(trace);
    restrictToOwner(file.parent_path(), {".json"});
    try {
        const QJsonObject object = readViewFile(file);
        const ViewReader reader(file, trace);
        return reader.span(object, "trace_span") == trace.span ? reader.view(object) : ViewState();
    } catch (const NewerView &) {
        throw;
    } catch (const FileError &) {
        // There is none, or another recording has taken the path since.
        return {};
    }
}

void rememberView(const Trace &trace, const ViewState &view)
{
    try {
        if (trace.paths.empty() || rememberedView(trace) == view)
            return;
        const std::filesystem::path file = rememberedViewFile(trace);
        makePrivateFolder(file.parent_path().parent_path());
        makePrivateFolder(file.parent_path());
        saveView(file, trace, view);
    } catch (const FileError &error) {
        qWarning("The view was not stored: %s", printable(error.what()).c_str());
    }
}

} // namespace corelane
