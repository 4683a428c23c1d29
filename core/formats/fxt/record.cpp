#include "core/formats/fxt/record.h"

#include <fmt/format.h>

namespace corelane::fxt {
namespace {

enum class ArgumentType : std::uint8_t { Null, Int32, Uint32, Int64, Uint64, Double, String, Pointer, Koid, Boolean };

Argument readArgument(Record record)
{
    Argument argument{record.string(record.bits(16, 31))};
    const auto setInteger = [&](auto number) {
        argument.integer = std::uint64_t(number);
        argument.value = double(number);
        argument.shown = std::int64_t(number);
    };
    switch (ArgumentType(record.bits(0, 3))) {
    case ArgumentType::Int32:
        setInteger(std::int32_t(record.bits(32, 63)));
        break;
    case ArgumentType::Uint32:
        setInteger(record.bits(32, 63));
        break;
    case ArgumentType::Int64:
        setInteger(std::int64_t(record.word()));
        break;
    case ArgumentType::Uint64:
    case ArgumentType::Pointer:
    case ArgumentType::Koid:
        setInteger(record.word());
        if (ArgumentType(record.bits(0, 3)) == ArgumentType::Pointer || *argument.integer > INT64_MAX)
            argument.shown = fmt::format("{:#x}", *argument.integer);
        break;
    case ArgumentType::Double:
        argument.value = std::bit_cast<double>(record.word());
        argument.shown = *argument.value;
        break;
    case ArgumentType::Boolean:
        argument.shown = record.bits(32, 32) != 0;
        break;
    case ArgumentType::String:
        argument.shown = std::string(record.string(record.bits(32, 47)));
        break;
    default:
        break;
    }
    return argument;
}

} // namespace

std::string_view Record::bytes(std::uint64_t count)
{
    return m_cursor.bytes((count + wordBytes - 1) / wordBytes * wordBytes).substr(0, count);
}

Time Record::time()
{
    const std::optional<Time> time = m_provider.rate.nanoseconds(word());
    if (!time)
        throw Overrun();
    return *time;
}

std::string_view Record::string(std::uint64_t ref)
{
    if (bitsOf(ref, 15, 15) != 0)
        return bytes(bitsOf(ref, 0, 14));
    const auto known = m_provider.strings.find(ref);
    return ref != 0 && known != m_provider.strings.end() ? known->second : std::string_view();
}

Koids Record::thread(std::uint64_t ref)
{
    if (ref == 0)
        return {word(), word()};
    const auto known = m_provider.threads.find(ref);
    if (known == m_provider.threads.end())
        throw Overrun();
    return known->second;
}

void Record::readArguments(std::uint64_t count, std::vector<Argument> &arguments)
{
    arguments.clear();
    while (arguments.size() < count) {
        const std::uint64_t words = bitsOf(Cursor(m_cursor).read<std::uint64_t>(), 4, 15);
        arguments.push_back(readArgument(Record(m_cursor.bytes(words * wordBytes), m_provider)));
    }
}

} // namespace corelane::fxt
