#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace corelane::perfetto {

/// The names and types of the fields in which a track event has typed arguments. Most are extensions, which a trace
/// describes itself.
class EventSchema {
public:
    static constexpr std::string_view trackEvent = ".perfetto.protos.TrackEvent";
    static constexpr std::uint32_t firstExtension = 1000;

    /// The numbers of protobuf's descriptor.proto. Those that are not named here are unsigned.
    enum class Type : std::uint8_t {
        Unknown = 0,
        Double = 1,
        Float = 2,
        Int64 = 3,
        Int32 = 5,
        Bool = 8,
        String = 9,
        Message = 11,
        Bytes = 12,
        Enum = 14,
        SignedFixed32 = 15,
        SignedFixed64 = 16,
        ZigZag32 = 17,
        ZigZag64 = 18,
    };

    struct Field {
        std::string name;
        Type type = Type::Unknown;
        /// Of its message or enum, with the package.
        std::string typeName;
        bool isRepeated = false;
    };

    EventSchema();

    /// From a `FileDescriptorSet`. Throws `protozero::exception`.
    void addFiles(std::string_view set);

    /// Null if it is not described.
    [[nodiscard]] const Field *fieldOf(std::string_view message, std::uint32_t number);
    /// Empty if it is not described.
    [[nodiscard]] std::string_view nameOfValue(std::string_view enumeration, std::int32_t value) const;
    /// Whether an extension was described only after an event had used it. Chrome describes them at the end.
    [[nodiscard]] bool cameLate() const { return m_cameLate; }

private:
    void addScope(std::string_view descriptor, const std::string &name, int depth);
    void addField(std::string_view descriptor, std::string_view owner);

    std::map<std::string, std::map<std::uint32_t, Field>, std::less<>> m_messages;
    std::map<std::string, std::map<std::int32_t, std::string>, std::less<>> m_enumerations;
    bool m_missedExtension = false;
    bool m_cameLate = false;
};

} // namespace corelane::perfetto
