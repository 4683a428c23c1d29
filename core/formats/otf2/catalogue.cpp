#include "core/formats/otf2/catalogue.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/io/cursor.h"

#include <cstring>
#include <set>

namespace corelane::otf2 {
namespace {

constexpr std::uint64_t noLocation = UINT64_MAX;

std::vector<std::uint64_t> wordsOf(std::string_view bytes)
{
    std::vector<std::uint64_t> words;
    for (Cursor cursor(bytes, std::endian::native); cursor.left() > 0;)
        words.push_back(cursor.read<std::uint64_t>());
    return words;
}

template<class Value>
const Value *lookUp(const IdMap<Value> &map, std::uint64_t id)
{
    const auto found = map.find(id);
    return found == map.end() ? nullptr : &found->second;
}

} // namespace

Received::Received(std::string_view message)
{
    Cursor cursor(message);
    std::memcpy(&record, cursor.bytes(sizeof(Record)).data(), sizeof(Record));
    tail = cursor.rest();
}

void Catalogue::define(const Received &definition)
{
    const auto &[id, first, second, third, unused] = definition.record.values;
    switch (definition.record.kind) {
    case Kind::Archive:
        m_eventChunkBytes = id;
        break;
    case Kind::Clock:
        m_hasClock = id != 0;
        m_rate = TickRate(m_hasClock ? id : TickRate::nanosecondsPerSecond, first);
        if (second > 0 && second <= std::uint64_t(limits::time))
            m_clocks = {{SystemClock::Realtime, 0, Time(second)}};
        break;
    case Kind::String:
        m_strings[id] = validUtf8(definition.tail);
        break;
    case Kind::Location:
        m_locations[id] = {first, second};
        break;
    case Kind::LocationGroup:
        m_groupNames[id] = first;
        break;
    case Kind::Region:
        m_regionNames[id] = first;
        m_regionCategories[id] = definition.tail;
        break;
    case Kind::AttributeName:
        m_attributeNames[id] = first;
        break;
    case Kind::CallingContext:
        m_callingContexts[id] = {first, second};
        break;
    case Kind::RankLocations:
        m_rankLocations[first] = wordsOf(definition.tail);
        break;
    case Kind::RankGroup:
        m_rankGroups[id] = {.usesGlobalRanks = second != 0, .paradigm = first, .ranks = wordsOf(definition.tail)};
        break;
    case Kind::SelfGroup:
        m_rankGroups[id] = {.isSelf = true};
        break;
    case Kind::Communicator:
        m_communicatorGroups[id] = first;
        break;
    case Kind::MetricMember:
        m_members[id] = {first, second, third != 0};
        break;
    case Kind::MetricClass:
        m_classMembers[id] = wordsOf(definition.tail);
        break;
    case Kind::MetricInstance:
        m_instanceClasses[id] = first;
        break;
    default:
        break;
    }
}

otf::Contents Catalogue::contents(const std::filesystem::path &definitions) const
{
    // Each use is a copy, so a few bytes could otherwise ask for any amount of memory.
    std::size_t copied = 0;
    const auto text = [&](std::uint64_t string) {
        const std::string *found = lookUp(m_strings, string);
        copied += found ? found->size() : 0;
        if (copied > limits::heldBytes)
            throw FileError(definitions, {},
                            "its names add up to more than the limit of " + formatBytes(limits::heldBytes),
                            "Check the file for damage.");
        return found ? *found : std::string();
    };
    otf::Contents contents{.regionCategories = m_regionCategories, .clocks = m_clocks};
    std::set<std::uint64_t> groups;
    for (const auto &[id, location] : m_locations) {
        contents.threads.push_back({TargetId(location.group), TargetId(id), text(location.name)});
        const std::uint64_t *groupName = lookUp(m_groupNames, location.group);
        if (groupName && groups.insert(location.group).second)
            contents.processes.push_back({TargetId(location.group), text(*groupName)});
    }
    contents.logs.resize(contents.threads.size());
    for (const auto &[id, name] : m_regionNames)
        contents.regionNames[id] = m_strings.contains(name) ? text(name) : "region " + std::to_string(id);
    for (const auto &[id, context] : m_callingContexts) {
        const std::uint64_t *name = lookUp(m_regionNames, context.first);
        contents.callingContexts.define(
            id, {context.second, name ? text(*name) : "region " + std::to_string(context.first)});
    }
    for (const auto &[id, member] : m_members)
        contents.counters[id] = {text(member.name), text(member.unit), member.isCumulative};
    return contents;
}

std::uint64_t Catalogue::locationOfRank(std::uint64_t rank, std::uint64_t communicator, std::uint64_t self) const
{
    const std::uint64_t *groupId = lookUp(m_communicatorGroups, communicator);
    const RankGroup *group = groupId ? lookUp(m_rankGroups, *groupId) : nullptr;
    if (!group || group->isSelf)
        return group ? self : noLocation;
    if (!group->usesGlobalRanks)
        rank = rank < group->ranks.size() ? group->ranks[rank] : noLocation;
    const std::vector<std::uint64_t> *locations = lookUp(m_rankLocations, group->paradigm);
    return locations && rank < locations->size() ? (*locations)[rank] : noLocation;
}

void Catalogue::count(Time time, const Received &event, otf::ThreadLog &log) const
{
    ++log.counterRecords;
    const std::uint64_t metric = event.record.values[1];
    const std::uint64_t *instanceOf = lookUp(m_instanceClasses, metric);
    const std::vector<std::uint64_t> *members = lookUp(m_classMembers, instanceOf ? *instanceOf : metric);
    Cursor values(event.tail, std::endian::native);
    for (std::size_t index = 0; members && index < members->size() && values.left() > 0; ++index)
        log.count(time, (*members)[index], std::bit_cast<double>(values.read<std::uint64_t>()));
}

void Catalogue::addAttribute(const Record &attribute, otf::ThreadLog &log) const
{
    constexpr std::size_t longestText = 4096;
    const auto textOfString = [&](const std::uint64_t *string) {
        const std::string *found = string ? lookUp(m_strings, *string) : nullptr;
        return found ? std::string_view(*found).substr(0, longestText) : "";
    };
    const auto type = AttributeType(attribute.values[1]);
    const std::uint64_t bits = attribute.values[2];
    ArgumentWriter &writer = log.nextArguments.key(textOfString(lookUp(m_attributeNames, attribute.values[0])));
    if (type == AttributeType::String)
        writer.text(textOfString(&bits));
    else if (type == AttributeType::Double)
        writer.number(std::bit_cast<double>(bits));
    else if (type == AttributeType::Signed)
        writer.number(std::int64_t(bits));
    else
        writer.number(bits);
}

bool Catalogue::apply(const Received &event, std::uint64_t location, otf::ThreadLog &log) const
{
    if (event.record.kind == Kind::Attribute) {
        addAttribute(event.record, log);
        return true;
    }
    const auto &[ticks, subject, communicator, tag, bytes] = event.record.values;
    const std::optional<Time> stamp = m_rate.nanoseconds(ticks);
    if (!stamp)
        return false;
    const Time time = log.event(*stamp);
    const Kind kind = event.record.kind;
    if (kind == Kind::Enter)
        log.enter(time, subject);
    else if (kind == Kind::Leave)
        log.leave(time, subject);
    else if (kind == Kind::Send || kind == Kind::Receive)
        log.message(time, kind == Kind::Send, {locationOfRank(subject, communicator, location), communicator, tag},
                    bytes);
    else if (kind == Kind::Metric)
        count(time, event, log);
    else if (kind == Kind::Sample)
        log.samples.emplace_back(time, subject);
    if (kind == Kind::Sample)
        log.nextArguments.clear();
    if (kind == Kind::OtherEvent) {
        if (subject < event.tail.size())
            log.nextArguments.literal(event.tail.substr(subject));
        log.instant(time, event.tail.substr(0, subject));
    }
    return true;
}

} // namespace corelane::otf2
