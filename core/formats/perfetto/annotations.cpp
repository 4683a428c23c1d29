#include "core/formats/perfetto/annotations.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/perfetto/wire.h"

#include <QByteArray>

#include <protozero/varint.hpp>
#include <rapidjson/reader.h>

#include <bit>

namespace corelane::perfetto {
namespace {

/// An interned text costs a few bytes each time that it is used.
void checkSize(const ArgumentWriter &writer, int depth)
{
    constexpr int deepest = 64;
    if (depth > deepest || writer.members().size() > limits::recordBytes)
        throw protozero::invalid_length_exception();
}

bool isValidJson(const std::string &text)
{
    rapidjson::StringStream source(text.c_str());
    rapidjson::BaseReaderHandler<> anything;
    return !rapidjson::Reader()
                .Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseValidateEncodingFlag>(source, anything)
                .IsError()
        && source.Tell() == text.size();
}

class AnnotationWriter {
public:
    AnnotationWriter(const IncrementalState &state, ArgumentWriter &writer) : m_state(state), m_writer(writer) {}

    void writeMember(std::string_view annotation, int depth)
    {
        const std::string_view name = bytesIn(annotation, 10);
        m_writer.key(!name.empty() ? name : m_state.text(Interned::AnnotationName, numberIn(annotation, 1)));
        writeValue(annotation, depth);
    }

private:
    void writeValue(std::string_view annotation, int depth)
    {
        checkSize(m_writer, depth);
        for (Message in(annotation); in.next();) {
            switch (in.key()) {
            case varint(2):
                return m_writer.value(in.number() != 0);
            case varint(3):
                return m_writer.number(in.number());
            case varint(4):
                return m_writer.number(std::int64_t(in.number()));
            case fixed64(5):
                return m_writer.number(std::bit_cast<double>(in.number()));
            case delimited(6):
                return m_writer.text(in.bytes());
            case delimited(9):
                return isValidJson(std::string(in.bytes())) ? m_writer.literal(in.bytes()) : m_writer.text(in.bytes());
            case varint(7):
                return m_writer.address(in.number());
            case delimited(8):
                return writeOldNesting(in.bytes(), depth + 1);
            case varint(17):
                return m_writer.text(m_state.text(Interned::AnnotationText, in.number()));
            case delimited(11):
            case delimited(12):
                return writeEntries(annotation, in.field(), depth + 1);
            default:
                break;
            }
        }
        m_writer.value({});
    }

    void writeEntries(std::string_view annotation, std::uint32_t field, int depth)
    {
        const bool isArray = field == 12;
        m_writer.open(isArray ? '[' : '{');
        for (Message in(annotation); in.next();) {
            if (in.key() == delimited(field))
                isArray ? writeValue(in.bytes(), depth) : writeMember(in.bytes(), depth);
        }
        m_writer.close(isArray ? ']' : '}');
    }

    /// The form that Chrome wrote until 2021, with an object's keys and values in two lists.
    void writeOldNesting(std::string_view value, int depth)
    {
        checkSize(m_writer, depth);
        std::vector<std::string_view> keys;
        std::vector<std::string_view> children;
        ArgumentValue plain;
        for (Message in(value); in.next();) {
            if (in.key() == delimited(2) || in.key() == delimited(3) || in.key() == delimited(4))
                (in.field() == 2 ? keys : children).push_back(in.bytes());
            else if (in.key() == varint(5) || in.key() == varint(7))
                plain = in.field() == 5 ? ArgumentValue(std::int64_t(in.number())) : ArgumentValue(in.number() != 0);
            else if (in.key() == fixed64(6) || in.key() == delimited(8))
                plain = in.field() == 6 ? ArgumentValue(std::bit_cast<double>(in.number()))
                                        : ArgumentValue(std::string(in.bytes()));
        }
        if (children.empty())
            return m_writer.value(plain);
        const bool isArray = keys.size() < children.size();
        m_writer.open(isArray ? '[' : '{');
        for (std::size_t index = 0; index < children.size(); ++index) {
            if (!isArray)
                m_writer.key(keys[index]);
            writeOldNesting(children[index], depth + 1);
        }
        m_writer.close(isArray ? ']' : '}');
    }

    const IncrementalState &m_state;
    ArgumentWriter &m_writer;
};

/// Writes protobuf fields under the names that the schema has for them, or else as "field N".
class TypedWriter {
public:
    using Field = EventSchema::Field;
    using Type = EventSchema::Type;

    TypedWriter(const IncrementalState &state, EventSchema &schema, ArgumentWriter &writer)
        : m_state(state), m_schema(schema), m_writer(writer)
    {
    }

    /// `counts` says how often each repeated field of the same message has come.
    void writeField(const Message &in, const Field *field, std::map<std::uint32_t, int> &counts, int depth)
    {
        checkSize(m_writer, depth);
        const Field unknown{field ? "" : fmt::format("field {}", in.field())};
        field = field ? field : &unknown;
        const auto writeKey = [&] {
            const int earlier = counts[in.field()]++;
            m_writer.key(field->isRepeated || earlier > 0 ? fmt::format("{}[{}]", field->name, earlier) : field->name);
        };
        if (in.key() != delimited(in.field())) {
            writeKey();
            writeNumber(in.number(), *field);
        } else if (field->typeName == ".perfetto.protos.DebugAnnotation" && depth > 0) {
            AnnotationWriter(m_state, m_writer).writeMember(in.bytes(), depth + 1);
        } else if (field->type == Type::Message) {
            writeKey();
            writeMessage(in.bytes(), field->typeName, depth + 1);
        } else {
            writeKey();
            const std::string_view bytes = in.bytes();
            if (field->type == Type::String || printable(bytes) == bytes)
                m_writer.text(bytes);
            else
                m_writer.text(QByteArray(bytes.data(), std::ssize(bytes)).toHex().toStdString());
        }
    }

private:
    void writeMessage(std::string_view bytes, std::string_view type, int depth)
    {
        std::map<std::uint32_t, int> counts;
        m_writer.open('{');
        for (Message in(bytes); in.next();)
            writeField(in, m_schema.fieldOf(type, in.field()), counts, depth);
        m_writer.close('}');
    }

    void writeNumber(std::uint64_t bits, const Field &field)
    {
        switch (field.type) {
        case Type::Double:
            return m_writer.number(std::bit_cast<double>(bits));
        case Type::Float:
            return m_writer.number(double(std::bit_cast<float>(std::uint32_t(bits))));
        case Type::Bool:
            return m_writer.value(bits != 0);
        case Type::Enum:
            if (const std::string_view name = m_schema.nameOfValue(field.typeName, std::int32_t(bits)); !name.empty())
                return m_writer.text(name);
            [[fallthrough]];
        case Type::Int32:
        case Type::SignedFixed32:
            return m_writer.number(std::int32_t(bits));
        case Type::Int64:
        case Type::SignedFixed64:
            return m_writer.number(std::int64_t(bits));
        case Type::ZigZag32:
        case Type::ZigZag64:
            return m_writer.number(protozero::decode_zigzag64(bits));
        default:
            return m_writer.number(bits);
        }
    }

    const IncrementalState &m_state;
    EventSchema &m_schema;
    ArgumentWriter &m_writer;
};

} // namespace

void writeArguments(std::string_view trackEvent, const IncrementalState &state, EventSchema &schema,
                    ArgumentWriter &writer)
{
    std::map<std::uint32_t, int> counts;
    std::string_view source;
    std::string_view message;
    for (Message in(trackEvent); in.next();) {
        if (in.key() == delimited(4))
            AnnotationWriter(state, writer).writeMember(in.bytes(), 0);
        else if (in.key() == delimited(21))
            message = state.text(Interned::LogMessage, numberIn(in.bytes(), 2));
        else if (in.key() == delimited(5))
            source = state.text(Interned::SourceLocation, numberIn(in.bytes(), 1));
        else if (in.key() == varint(34) || in.key() == delimited(33))
            source = in.field() == 33 ? in.bytes() : state.text(Interned::SourceLocation, in.number());
        else if (const auto *field = schema.fieldOf(EventSchema::trackEvent, in.field());
                 field || in.field() >= EventSchema::firstExtension)
            TypedWriter(state, schema, writer).writeField(in, field, counts, 0);
    }
    if (!message.empty())
        writer.key("message").text(message);
    if (source.empty())
        return;
    writer.key("source.file").text(bytesIn(source, 2));
    writer.key("source.function").text(bytesIn(source, 3));
    writer.key("source.line").number(numberIn(source, 4));
}

} // namespace corelane::perfetto
