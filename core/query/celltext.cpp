#include "core/query/celltext.h"

#include "core/base/text.h"

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>

namespace corelane {
namespace {

using JsonWriter = rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>>;

struct JsonEmitter {
    JsonWriter &json;

    void operator()(std::monostate /*null*/) const { json.Null(); }
    void operator()(std::int64_t value) const { json.Int64(value); }
    void operator()(std::uint64_t value) const { json.Uint64(value); }
    void operator()(bool value) const { json.Bool(value); }

    /// rapidjson's own digits are not always the shortest: it writes 3.975 as 3.9749999999999998.
    void operator()(double value) const
    {
        std::string text = std::isfinite(value) ? fmt::to_string(value) : "null";
        if (text.find_first_of(".en") == std::string::npos)
            text += ".0";
        json.RawValue(text.data(), text.size(), rapidjson::kNumberType);
    }

    void operator()(const std::string &bytes) const
    {
        const std::string text = validUtf8(bytes);
        // All but ASCII is escaped, since a terminal would act on a C1 control character.
        json.String(text.data(), rapidjson::SizeType(text.size()));
    }

    void operator()(const CellList &list) const
    {
        json.StartArray();
        for (const Cell &item : list)
            std::visit(*this, item);
        json.EndArray();
    }

    void operator()(const CellObject &object) const
    {
        json.StartObject();
        for (const Field &field : object) {
            (*this)(field.name);
            std::visit(*this, field.value);
        }
        json.EndObject();
    }
};

std::string roundedText(const Table &table, std::size_t column, const Cell &cell)
{
    const std::optional<long double> number = cell.number();
    if (table.columns[column].isOutermostFirst)
        return flatText(cell, " > ");
    if (!number || !(std::abs(*number) < 0x1p63L))
        return flatText(cell);
    const std::int64_t whole = std::llround(*number);
    switch (table.columns[column].unit) {
    case Unit::Text:
    case Unit::Id:
        break;
    case Unit::Count:
        return formatCount(whole);
    case Unit::Duration:
        return table.axis == Axis::Steps ? formatCount(whole) : formatNanoseconds(whole);
    case Unit::Instant:
        return table.axis == Axis::Steps ? formatCount(whole - table.origin) : formatInstant(whole - table.origin);
    case Unit::Share:
        return formatShare(double(*number));
    case Unit::Bytes:
        return formatBytes(whole);
    case Unit::Ratio:
        return fmt::format("{:.2f}", double(*number));
    }
    return flatText(cell);
}

} // namespace

std::string flatText(const Cell &cell, std::string_view separator)
{
    if (const auto *text = std::get_if<std::string>(&cell))
        return printable(*text);
    if (const auto *object = std::get_if<CellObject>(&cell))
        return object->empty() ? "" : flatText(object->front().value);
    if (const auto *list = std::get_if<CellList>(&cell)) {
        std::string joined;
        for (const Cell &item : *list) {
            if (&item != &list->front())
                joined += item.number() ? " " : separator;
            joined += flatText(item);
        }
        return joined;
    }
    return std::holds_alternative<std::monostate>(cell) ? "" : jsonText(cell);
}

std::string displayText(const Table &table, std::size_t column, const Cell &cell)
{
    const bool isRise = table.columns[column].side == ColumnSide::Change && cell.number().value_or(0) > 0;
    return isRise ? '+' + roundedText(table, column, cell) : roundedText(table, column, cell);
}

void appendJson(std::string &text, const Cell &cell)
{
    // A table can have hundreds of millions of cells, so the buffer is allocated once.
    thread_local rapidjson::StringBuffer buffer;
    buffer.Clear();
    JsonWriter json(buffer);
    std::visit(JsonEmitter{json}, cell);
    text.append(buffer.GetString(), buffer.GetSize());
}

std::string jsonText(const Cell &cell)
{
    std::string text;
    appendJson(text, cell);
    return text;
}

} // namespace corelane
