#include "core/formats/otf2/library.h"

#include "core/base/error.h"
#include "core/import/argumentwriter.h"

#include <otf2/otf2.h>

#include <bit>
#include <vector>

// Nothing here is closed or freed unless it would pile up: the child process ends right afterwards.
namespace corelane::otf2 {
namespace {

struct Sender {
    const SendMessage &send;
    std::string message;
};

/// No exception may pass through the library, so a record that is too long interrupts it instead.
OTF2_CallbackCode post(void *user, const Record &record, std::string_view tail = {})
{
    Sender &sender = *static_cast<Sender *>(user);
    try {
        const auto head = std::bit_cast<std::array<char, sizeof(Record)>>(record);
        sender.send(sender.message.assign(head.data(), head.size()).append(tail));
        return OTF2_CALLBACK_SUCCESS;
    } catch (const Error &) {
        return OTF2_CALLBACK_INTERRUPT;
    }
}

template<class Number>
std::string_view bytesOf(const std::vector<Number> &numbers)
{
    return {reinterpret_cast<const char *>(numbers.data()), numbers.size() * sizeof(Number)};
}

void require(OTF2_ErrorCode status)
{
    if (status != OTF2_SUCCESS)
        throw Error(OTF2_Error_GetDescription(status));
}

OTF2_Reader *openArchive(const std::filesystem::path &anchor)
{
    OTF2_Error_RegisterCallback([](void *, const char *, std::uint64_t, const char *, OTF2_ErrorCode code, const char *,
                                   va_list) { return code; },
                                nullptr);
    OTF2_Reader *reader = OTF2_Reader_Open(anchor.c_str());
    if (!reader)
        throw Error("the anchor file is damaged, or from a newer version of OTF2");
    require(OTF2_Reader_SetSerialCollectiveCallbacks(reader));
    return reader;
}

void readGlobalDefinitions(OTF2_Reader *reader, const OTF2_GlobalDefReaderCallbacks *callbacks, Sender &sender)
{
    OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(reader);
    if (!definitions)
        throw Error("the definitions are damaged");
    require(OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks, &sender));
    std::uint64_t count = 0;
    require(OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &count));
}

OTF2_CallbackCode onGroup(void *user, OTF2_GroupRef id, OTF2_StringRef /*name*/, OTF2_GroupType type,
                          OTF2_Paradigm paradigm, OTF2_GroupFlag flags, std::uint32_t count,
                          const std::uint64_t *members)
{
    const std::string_view tail(reinterpret_cast<const char *>(members), count * sizeof(*members));
    switch (type) {
    case OTF2_GROUP_TYPE_COMM_LOCATIONS:
        return post(user, {Kind::RankLocations, {id, paradigm}}, tail);
    case OTF2_GROUP_TYPE_COMM_GROUP:
        return post(user, {Kind::RankGroup, {id, paradigm, flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS}}, tail);
    case OTF2_GROUP_TYPE_COMM_SELF:
        return post(user, {Kind::SelfGroup, {id}});
    default:
        return OTF2_CALLBACK_SUCCESS;
    }
}

std::string_view nameOfParadigm(OTF2_Paradigm paradigm)
{
    static_assert(OTF2_PARADIGM_USER == 1 && OTF2_PARADIGM_PTHREAD == 7);
    constexpr std::array names{"", "user", "compiler", "OpenMP", "MPI", "CUDA", "measurement", "pthread"};
    return names.at(paradigm < names.size() ? paradigm : 0);
}

OTF2_GlobalDefReaderCallbacks *definitionCallbacks()
{
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks,
                                                             [](void *user, auto rate, auto offset, auto, auto date) {
                                                                 return post(user, {Kind::Clock, {rate, offset, date}});
                                                             });
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, [](void *user, auto id, const char *text) {
        return post(user, {Kind::String, {id}}, text);
    });
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks,
                                                      [](void *user, auto id, auto name, auto, auto, auto group) {
                                                          return post(user, {Kind::Location, {id, name, group}});
                                                      });
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, [](void *user, auto id, auto name, auto...) {
        return post(user, {Kind::LocationGroup, {id, name}});
    });
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(
        callbacks, [](void *user, auto id, auto name, auto, auto, auto, auto paradigm, auto...) {
            return post(user, {Kind::Region, {id, name}}, nameOfParadigm(paradigm));
        });
    OTF2_GlobalDefReaderCallbacks_SetAttributeCallback(callbacks, [](void *user, auto id, auto name, auto...) {
        return post(user, {Kind::AttributeName, {id, name}});
    });
    OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(
        callbacks, [](void *user, auto id, auto region, auto, auto parent) {
            return post(user, {Kind::CallingContext, {id, region, parent}});
        });
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, onGroup);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, [](void *user, auto id, auto, auto group, auto...) {
        return post(user, {Kind::Communicator, {id, group}});
    });
    OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(
        callbacks, [](void *user, auto id, auto name, auto, auto, auto mode, auto, auto, auto, auto unit) {
            const bool isCumulative = mode == OTF2_METRIC_ACCUMULATED_START || mode == OTF2_METRIC_ACCUMULATED_POINT;
            return post(user, {Kind::MetricMember, {id, name, unit, isCumulative}});
        });
    OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(
        callbacks, [](void *user, auto id, auto count, auto members, auto...) {
            return post(user, {Kind::MetricClass, {id}}, bytesOf(std::vector<std::uint64_t>(members, members + count)));
        });
    OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(
        callbacks, [](void *user, auto id, auto metricClass, auto...) {
            return post(user, {Kind::MetricInstance, {id, metricClass}});
        });
    return callbacks;
}

std::pair<AttributeType, std::uint64_t> widened(OTF2_Type type, OTF2_AttributeValue value)
{
    switch (type) {
    case OTF2_TYPE_UINT8:
        return {AttributeType::Unsigned, value.uint8};
    case OTF2_TYPE_UINT16:
        return {AttributeType::Unsigned, value.uint16};
    case OTF2_TYPE_UINT64:
    case OTF2_TYPE_LOCATION:
        return {AttributeType::Unsigned, value.uint64};
    case OTF2_TYPE_INT8:
    case OTF2_TYPE_INT16:
        return {AttributeType::Signed, type == OTF2_TYPE_INT8 ? value.int8 : value.int16};
    case OTF2_TYPE_INT32:
    case OTF2_TYPE_INT64:
        return {AttributeType::Signed, type == OTF2_TYPE_INT32 ? value.int32 : value.int64};
    case OTF2_TYPE_FLOAT:
    case OTF2_TYPE_DOUBLE:
        return {AttributeType::Double,
                std::bit_cast<std::uint64_t>(type == OTF2_TYPE_FLOAT ? value.float32 : value.float64)};
    default:
        return {type == OTF2_TYPE_STRING ? AttributeType::String : AttributeType::Unsigned, value.uint32};
    }
}

OTF2_CallbackCode postEvent(void *user, const OTF2_AttributeList *attributes, const Record &record,
                            std::string_view tail = {})
{
    for (std::uint32_t index = 0; attributes && index < OTF2_AttributeList_GetNumberOfElements(attributes); ++index) {
        OTF2_AttributeRef id = 0;
        OTF2_Type type = 0;
        OTF2_AttributeValue value{};
        OTF2_AttributeList_GetAttributeByIndex(attributes, index, &id, &type, &value);
        const auto [wideType, bits] = widened(type, value);
        post(user, {Kind::Attribute, {id, std::uint64_t(wideType), bits}});
    }
    return post(user, record, tail);
}

template<Kind kind, class... Unwinding>
OTF2_CallbackCode onRegion(OTF2_LocationRef /*location*/, OTF2_TimeStamp time, std::uint64_t /*position*/, void *user,
                           OTF2_AttributeList *attributes, std::uint32_t region, Unwinding... /*unwinding*/)
{
    return postEvent(user, attributes, {kind, {time, region}});
}

template<Kind kind, class... Request>
OTF2_CallbackCode onMessage(OTF2_LocationRef /*location*/, OTF2_TimeStamp time, std::uint64_t /*position*/, void *user,
                            OTF2_AttributeList *attributes, std::uint32_t rank, OTF2_CommRef communicator,
                            std::uint32_t tag, std::uint64_t bytes, Request... /*request*/)
{
    return postEvent(user, attributes, {kind, {time, rank, communicator, tag, bytes}});
}

OTF2_CallbackCode onMetric(OTF2_LocationRef /*location*/, OTF2_TimeStamp time, std::uint64_t /*position*/, void *user,
                           OTF2_AttributeList * /*attributes*/, OTF2_MetricRef metric, std::uint8_t count,
                           const OTF2_Type *types, const OTF2_MetricValue *values)
{
    std::vector<double> numbers(count);
    for (std::size_t index = 0; index < count; ++index) {
        if (types[index] == OTF2_TYPE_DOUBLE)
            numbers[index] = values[index].floating_point;
        else
            numbers[index] =
                types[index] == OTF2_TYPE_INT64 ? double(values[index].signed_int) : double(values[index].unsigned_int);
    }
    return post(user, {Kind::Metric, {time, metric}}, bytesOf(numbers));
}

/// The library gives an event's fields no names, so they are numbered as in its manual.
template<class... Fields>
OTF2_CallbackCode postOtherEvent(std::string_view name, OTF2_LocationRef /*location*/, OTF2_TimeStamp time,
                                 std::uint64_t /*position*/, void *user, const OTF2_AttributeList *attributes,
                                 Fields... fields)
{
    ArgumentWriter writer;
    int number = 0;
    [[maybe_unused]] const auto write = [&](auto field) {
        ++number;
        if constexpr (std::is_integral_v<decltype(field)>)
            writer.key(fmt::format("field{}", number)).number(field);
    };
    (write(fields), ...);
    return postEvent(user, attributes, {Kind::OtherEvent, {time, name.size()}},
                     std::string(name).append(writer.members()));
}

/// The library has no callback for all kinds of event, and only a macro can have a kind's name as text too.
void watchOtherEvents(OTF2_EvtReaderCallbacks *callbacks)
{
#define WATCH(kind)                                                                                                    \
    OTF2_EvtReaderCallbacks_Set##kind##Callback(callbacks,                                                             \
                                                [](auto... values) { return postOtherEvent(#kind, values...); })
    std::ignore = std::array{WATCH(Unknown),
                             WATCH(BufferFlush),
                             WATCH(MeasurementOnOff),
                             WATCH(MpiIsendComplete),
                             WATCH(MpiIrecvRequest),
                             WATCH(MpiRequestTest),
                             WATCH(MpiRequestCancelled),
                             WATCH(MpiCollectiveBegin),
                             WATCH(MpiCollectiveEnd),
                             WATCH(OmpFork),
                             WATCH(OmpJoin),
                             WATCH(OmpAcquireLock),
                             WATCH(OmpReleaseLock),
                             WATCH(OmpTaskCreate),
                             WATCH(OmpTaskSwitch),
                             WATCH(OmpTaskComplete),
                             WATCH(ParameterString),
                             WATCH(ParameterInt),
                             WATCH(ParameterUnsignedInt),
                             WATCH(RmaWinCreate),
                             WATCH(RmaWinDestroy),
                             WATCH(RmaCollectiveBegin),
                             WATCH(RmaCollectiveEnd),
                             WATCH(RmaGroupSync),
                             WATCH(RmaRequestLock),
                             WATCH(RmaAcquireLock),
                             WATCH(RmaTryLock),
                             WATCH(RmaReleaseLock),
                             WATCH(RmaSync),
                             WATCH(RmaWaitChange),
                             WATCH(RmaPut),
                             WATCH(RmaGet),
                             WATCH(RmaAtomic),
                             WATCH(RmaOpCompleteBlocking),
                             WATCH(RmaOpCompleteNonBlocking),
                             WATCH(RmaOpTest),
                             WATCH(RmaOpCompleteRemote),
                             WATCH(ThreadFork),
                             WATCH(ThreadJoin),
                             WATCH(ThreadTeamBegin),
                             WATCH(ThreadTeamEnd),
                             WATCH(ThreadAcquireLock),
                             WATCH(ThreadReleaseLock),
                             WATCH(ThreadTaskCreate),
                             WATCH(ThreadTaskSwitch),
                             WATCH(ThreadTaskComplete),
                             WATCH(ThreadCreate),
                             WATCH(ThreadBegin),
                             WATCH(ThreadWait),
                             WATCH(ThreadEnd),
                             WATCH(IoCreateHandle),
                             WATCH(IoDestroyHandle),
                             WATCH(IoDuplicateHandle),
                             WATCH(IoSeek),
                             WATCH(IoChangeStatusFlags),
                             WATCH(IoDeleteFile),
                             WATCH(IoOperationBegin),
                             WATCH(IoOperationTest),
                             WATCH(IoOperationIssued),
                             WATCH(IoOperationComplete),
                             WATCH(IoOperationCancelled),
                             WATCH(IoAcquireLock),
                             WATCH(IoReleaseLock),
                             WATCH(IoTryLock),
                             WATCH(ProgramBegin),
                             WATCH(ProgramEnd),
                             WATCH(NonBlockingCollectiveRequest),
                             WATCH(NonBlockingCollectiveComplete),
                             WATCH(CommCreate),
                             WATCH(CommDestroy)};
#undef WATCH
}

/// Given no callbacks of their own, the library reports the enters and leaves of calling contexts as plain ones.
OTF2_EvtReaderCallbacks *eventCallbacks()
{
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, onRegion<Kind::Enter>);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, onRegion<Kind::Leave>);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, onMessage<Kind::Send>);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, onMessage<Kind::Send>);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, onMessage<Kind::Receive>);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, onMessage<Kind::Receive>);
    OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, onMetric);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(callbacks, onRegion<Kind::Sample>);
    watchOtherEvents(callbacks);
    return callbacks;
}

/// The library keeps their id mappings and clock offsets, and applies them to the location's events.
bool readLocalDefinitions(OTF2_Reader *reader, OTF2_LocationRef location)
{
    OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(reader, location);
    if (!definitions)
        return false;
    std::uint64_t count = 0;
    const OTF2_ErrorCode status = OTF2_Reader_ReadAllLocalDefinitions(reader, definitions, &count);
    OTF2_Reader_CloseDefReader(reader, definitions);
    return status == OTF2_SUCCESS;
}

bool readLocation(OTF2_Reader *reader, const LocationRequest &location, const OTF2_EvtReaderCallbacks *callbacks,
                  Sender &sender)
{
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, location.id);
    if (!events)
        return false;
    const bool isDefined = !location.hasDefinitions || readLocalDefinitions(reader, location.id);
    require(OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, &sender));
    std::uint64_t count = 0;
    const OTF2_ErrorCode status = OTF2_Reader_ReadLocalEvents(reader, events, location.eventLimit, &count);
    OTF2_Reader_CloseEvtReader(reader, events);
    return isDefined && status == OTF2_SUCCESS && count < location.eventLimit;
}

} // namespace

void sendDefinitions(const std::filesystem::path &anchor, const SendMessage &send)
{
    Sender sender{send};
    OTF2_Reader *reader = openArchive(anchor);
    std::uint64_t eventChunk = 0;
    std::uint64_t definitionChunk = 0;
    require(OTF2_Reader_GetChunkSize(reader, &eventChunk, &definitionChunk));
    post(&sender, {Kind::Archive, {std::min<std::uint64_t>(eventChunk, OTF2_CHUNK_SIZE_MAX)}});
    readGlobalDefinitions(reader, definitionCallbacks(), sender);
}

void sendEvents(const std::filesystem::path &anchor, std::span<const LocationRequest> locations,
                const SendMessage &send)
{
    Sender sender{send};
    OTF2_Reader *reader = openArchive(anchor);
    // It learns the regions of calling contexts from these.
    readGlobalDefinitions(reader, OTF2_GlobalDefReaderCallbacks_New(), sender);
    for (const LocationRequest &location : locations)
        require(OTF2_Reader_SelectLocation(reader, location.id));
    require(OTF2_Reader_OpenDefFiles(reader));
    require(OTF2_Reader_OpenEvtFiles(reader));
    const OTF2_EvtReaderCallbacks *callbacks = eventCallbacks();
    for (const LocationRequest &location : locations)
        post(&sender, {Kind::LocationEnd, {readLocation(reader, location, callbacks, sender)}});
}

} // namespace corelane::otf2
