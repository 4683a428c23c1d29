#include "core/trace/arguments.h"

#include <fmt/format.h>
#include <rapidjson/reader.h>

namespace corelane {
namespace {

// NOLINTBEGIN(readability-identifier-naming): rapidjson calls handlers by these names.
class ArgumentFlattener : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, ArgumentFlattener> {
public:
    std::vector<SliceArgument> arguments;

    bool Null() { return add({}); }
    bool Bool(bool value) { return add(value); }
    bool Int(int value) { return Int64(value); }
    bool Uint(unsigned value) { return Int64(value); }
    bool Int64(std::int64_t value) { return add(value); }
    bool Uint64(std::uint64_t value)
    {
        return value > INT64_MAX ? add(std::to_string(value)) : add(std::int64_t(value));
    }
    bool Double(double value) { return add(value); }
    bool String(const char *text, rapidjson::SizeType size, bool /*copy*/) { return add(std::string(text, size)); }

    bool Key(const char *text, rapidjson::SizeType size, bool /*copy*/)
    {
        m_path.resize(m_levels.back().pathSize);
        m_path.append(m_levels.size() > 1 ? "." : "").append(text, size);
        return true;
    }

    bool StartObject() { return enter(false); }
    bool StartArray() { return enter(true); }
    bool EndArray(rapidjson::SizeType elements) { return EndObject(elements); }

    bool EndObject(rapidjson::SizeType /*members*/)
    {
        m_levels.pop_back();
        return true;
    }
    // NOLINTEND(readability-identifier-naming)

private:
    /// Every value inside an object or array repeats the path to it.
    static constexpr std::size_t longestPrefix = 256;

    struct Level {
        std::size_t pathSize = 0;
        bool isArray = false;
        std::size_t elements = 0;
    };

    void startValue()
    {
        if (m_levels.empty() || !m_levels.back().isArray)
            return;
        m_path.resize(m_levels.back().pathSize);
        m_path += fmt::format("[{}]", m_levels.back().elements++);
    }

    bool enter(bool isArray)
    {
        startValue();
        m_levels.push_back({std::min(m_path.size(), longestPrefix), isArray});
        return true;
    }

    bool add(ArgumentValue value)
    {
        startValue();
        arguments.push_back({m_path, std::move(value)});
        return true;
    }

    std::string m_path;
    std::vector<Level> m_levels;
};

} // namespace

std::uint32_t ArgumentSets::add(std::string_view members)
{
    constexpr std::size_t blockBytes = std::size_t(1) << 20;
    if (members.empty())
        return 0;
    if (blocks.back().size() + members.size() > blockBytes)
        blocks.emplace_back().reserve(blockBytes);
    places.push_back(
        {std::uint32_t(blocks.size() - 1), std::uint32_t(blocks.back().size()), std::uint32_t(members.size())});
    blocks.back().append(members);
    return std::uint32_t(places.size() - 1);
}

std::vector<SliceArgument> flattenArguments(std::string_view members)
{
    if (members.empty())
        return {};
    const std::string object = fmt::format("{{{}}}", members);
    rapidjson::StringStream source(object.c_str());
    ArgumentFlattener flattener;
    rapidjson::Reader().Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseFullPrecisionFlag>(source, flattener);
    return std::move(flattener.arguments);
}

std::string textOf(const ArgumentValue &value)
{
    return std::visit(
        []<class Value>(const Value &held) -> std::string {
            if constexpr (std::is_same_v<Value, std::monostate>)
                return "null";
            else
                return fmt::format("{}", held);
        },
        value);
}

} // namespace corelane
