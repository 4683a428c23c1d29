#include "core/import/jsonsamples.h"

#include "core/io/decimal.h"
#include "core/io/textscanner.h"

#include <fmt/format.h>
#include <rapidjson/document.h>

namespace corelane {
namespace {

using Json = rapidjson::Value;

/// Numbers stay text, so that times keep their digits and ids may be either.
rapidjson::Document parseDocument(const std::string &json)
{
    rapidjson::Document document;
    document.Parse<rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseIterativeFlag>(json.c_str());
    return document;
}

/// Null if there is none.
const Json &memberOf(const Json &object, const char *name)
{
    static const Json none;
    return object.IsObject() && object.HasMember(name) ? object[name] : none;
}

std::string_view stringOf(const Json &value)
{
    return value.IsString() ? std::string_view(value.GetString(), value.GetStringLength()) : std::string_view();
}

std::span<const Json> elementsOf(const Json &array)
{
    return array.IsArray() ? std::span(array.Begin(), array.End()) : std::span<const Json>();
}

StackTree::Node nodeOfCallFrame(const Json &frame)
{
    const std::string_view function = stringOf(memberOf(frame, "functionName"));
    const std::string_view url = stringOf(memberOf(frame, "url"));
    // V8 counts lines from 0.
    const auto line = TextScanner::whole<std::uint32_t>(stringOf(memberOf(frame, "lineNumber")));
    return {.function = std::string(function == "(root)" ? "" : (function.empty() ? "(anonymous)" : function)),
            .module = std::string(url.substr(url.rfind('/') + 1)),
            .file = std::string(url),
            .line = line ? *line + 1 : 0};
}

} // namespace

bool JsonSampleDecoder::readV8Event(std::string_view key, Time time, ThreadIndex thread, std::string_view arguments)
{
    const rapidjson::Document document = parseDocument(fmt::format("{{{}}}", arguments));
    const Json &data = memberOf(document, "data");
    if (!data.IsObject())
        return false;
    const std::uint32_t number = m_profileKeys.intern(key);
    if (number == m_profiles.size())
        m_profiles.push_back({thread, time});
    V8Profile &profile = m_profiles[number];
    const Json &chunk = memberOf(data, "cpuProfile");
    // The form that older tools write has everything in one event.
    const Json &times = memberOf(chunk, "timeDeltas").IsArray() ? chunk : data;
    if (const auto start = scaledDecimal(stringOf(memberOf(times, "startTime")), 3))
        profile = {thread, m_start == Start::AsStated ? *start : time};

    const auto idOf = [&](const Json &id) {
        return std::uint64_t(number + 1) << 32 | TextScanner::whole<std::uint32_t>(stringOf(id)).value_or(0);
    };
    IdMap<std::uint64_t> parents;
    for (const Json &node : elementsOf(memberOf(chunk, "nodes"))) {
        for (const Json &child : elementsOf(memberOf(node, "children")))
            parents[idOf(child)] = idOf(memberOf(node, "id"));
    }
    for (const Json &node : elementsOf(memberOf(chunk, "nodes"))) {
        const std::uint64_t id = idOf(memberOf(node, "id"));
        StackTree::Node defined = nodeOfCallFrame(memberOf(node, "callFrame"));
        if (memberOf(node, "parent").IsString() || parents.contains(id))
            defined.parent = parents.contains(id) ? parents[id] : idOf(memberOf(node, "parent"));
        m_importer.samples.define(id, std::move(defined));
    }
    const std::span<const Json> steps = elementsOf(memberOf(times, "timeDeltas"));
    std::size_t index = 0;
    for (const Json &sample : elementsOf(memberOf(chunk, "samples"))) {
        const Time step = index < steps.size() ? scaledDecimal(stringOf(steps[index++]), 3).value_or(0) : 0;
        profile.time = std::clamp(profile.time + step, -limits::time, limits::time);
        m_importer.noteEvent(profile.time);
        m_importer.samples.addSample(profile.time, profile.thread, idOf(sample));
    }
    return true;
}

void JsonSampleDecoder::addSample(Time time, ThreadIndex thread, std::string_view stackFrame, std::string_view weight)
{
    m_importer.noteEvent(time);
    m_importer.samples.addSample(time, thread, m_frameKeys.intern(stackFrame), scaledDecimal(weight, 0).value_or(1));
}

void JsonSampleDecoder::readMember(std::string_view key, const std::string &json)
{
    const rapidjson::Document document = parseDocument(json);
    if (key == "stackFrames" && document.IsObject()) {
        for (const auto &[id, frame] : document.GetObject()) {
            StackTree::Node node{.function = std::string(stringOf(memberOf(frame, "name"))),
                                 .module = std::string(stringOf(memberOf(frame, "category")))};
            if (const Json &parent = memberOf(frame, "parent"); parent.IsString())
                node.parent = m_frameKeys.intern(stringOf(parent));
            m_importer.samples.define(m_frameKeys.intern(stringOf(id)), std::move(node));
        }
    }
    for (const Json &sample : elementsOf(document)) {
        const std::optional<Time> time = scaledDecimal(stringOf(memberOf(sample, "ts")), 3);
        const auto tid = TextScanner::whole<TargetId>(stringOf(memberOf(sample, "tid")));
        if (time)
            addSample(*time, m_importer.threads.threadAt(tid.value_or(0)), stringOf(memberOf(sample, "sf")),
                      stringOf(memberOf(sample, "weight")));
        else
            m_importer.diagnostics.count("sample_without_time");
    }
}

} // namespace corelane
