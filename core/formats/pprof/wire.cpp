#include "core/formats/pprof/wire.h"

#include <utility>

namespace corelane::pprof {
namespace {

bool isValueType(std::string_view bytes)
{
    for (auto message = messageIn<ValueTypeField>(bytes); message.next(); message.skip()) {
        if (message.wire_type() != pbf_wire_type::varint || message.tag() > ValueTypeField::Unit)
            return false;
    }
    return true;
}

} // namespace

bool beginsAsProfile(std::string_view head)
{
    bool hasTypeOrString = false;
    bool hasString = false;
    std::size_t parts = 0;
    try {
        for (auto message = messageIn<ProfileField>(head); message.next();) {
            const ProfileField field = message.tag();
            if (field > ProfileField::String && field != ProfileField::PeriodType) {
                message.skip();
                continue;
            }
            if (message.wire_type() != pbf_wire_type::length_delimited)
                return false;
            const std::string_view bytes = bytesOfField(message);
            const bool isType = field == ProfileField::SampleType || field == ProfileField::PeriodType;
            const bool isFirstString = field == ProfileField::String && !std::exchange(hasString, true);
            if ((isType && !isValueType(bytes)) || (isFirstString && !bytes.empty()))
                return false;
            hasTypeOrString |= isFirstString || (isType && !bytes.empty());
            ++parts;
        }
    } catch (const protozero::end_of_buffer_exception &) {
        constexpr std::size_t convincingParts = 16;
        return hasTypeOrString || parts >= convincingParts;
    } catch (const protozero::exception &) {
        return false;
    }
    return hasTypeOrString;
}

} // namespace corelane::pprof
