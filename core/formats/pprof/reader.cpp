#include "core/base/limits.h"
#include "core/base/namelimit.h"
#include "core/base/text.h"
#include "core/formats/pprof/dropframes.h"
#include "core/formats/pprof/wire.h"
#include "core/import/format.h"
#include "core/io/decompress.h"
#include "core/symbols/modulefile.h"
#include "core/symbols/profilebuilder.h"
#include "core/symbols/symbolize.h"
#include "core/symbols/symbolname.h"
#include "core/trace/stacktotals.h"

#include <fmt/format.h>

#include <map>
#include <set>
#include <unordered_map>

namespace corelane::pprof {
namespace {

class MessageReader {
public:
    MessageReader(const std::filesystem::path &file, std::string_view bytes, const Job &job)
        : m_file(file), m_bytes(bytes), m_job(job)
    {
    }

    /// Fields come in any order, so each kind gets a pass of its own, after those that it refers to.
    Trace read(const LoadOptions &options)
    {
        readEach(ProfileField::String, [this](std::string_view text) { m_strings.push_back(limitedName(text)); });
        if (m_strings.empty() || !m_strings.front().empty())
            throw FileError(m_file, {}, "the pprof profile has no string table, so it may be truncated");
        readEach(ProfileField::SampleType, [this](std::string_view bytes) { m_types.push_back(valueTypeIn(bytes)); });
        chooseSampleType(options.sampleType);
        readEach(ProfileField::Mapping, [this](std::string_view bytes) { readMapping(bytes); });
        readEach(ProfileField::Function, [this](std::string_view bytes) { readFunction(bytes); });
        demangleFunctions();
        readEach(ProfileField::Location, [this](std::string_view bytes) { readLocation(bytes); });
        readEach(ProfileField::Sample, [this](std::string_view bytes) { readSample(bytes); });

        Profile profile = m_builder.finish();
        profile.hasAddresses = std::ranges::any_of(profile.locations, &Location::address);
        symbolize(profile, symbolSearchFor(m_file, options.symbols), m_job);
        Trace trace{.warnings = profile.warnings};
        applyDropFrames(profile, trace.warnings);
        const std::vector<std::uint32_t> rows = distinctStackNumbers(profile, m_job);
        trace.counts = {
            {"records", m_records}, {"locations", std::ssize(m_locations)}, {"sample_types", std::ssize(m_types)}};
        trace.profiles = {std::make_shared<const Profile>(profileOfType(profile, m_chosen, rows))};
        for (std::size_t type = 0; type < m_types.size(); ++type) {
            if (type != m_chosen)
                trace.profiles.push_back(std::make_shared<const Profile>(profileOfType(profile, type, rows)));
        }
        std::set<std::uint32_t> stacks;
        std::int64_t total = 0;
        for (const Sample &sample : trace.defaultProfile()->samples) {
            stacks.insert(rows[sample.stack]);
            total += sample.value;
        }
        trace.counts.insert(trace.counts.end(), {{"stacks", std::ssize(stacks)}, {"total", total}});
        return trace;
    }

private:
    struct ValueType {
        std::string_view type;
        std::string_view unit;
    };

    struct NamedFunction {
        std::string name;
        std::string_view file;
        std::string_view symbol;
    };

    /// The samples with one stack and one set of labels, whose values are added up as they come.
    struct Group {
        std::uint32_t stack = 0;
        std::uint32_t labels = 0;
    };

    template<class Value>
    using ById = std::unordered_map<std::uint64_t, Value>;

    template<class Read>
    void readEach(ProfileField field, Read readOne)
    {
        // Two bytes of the file can become an entry of many more. Samples are merged as they come.
        constexpr std::size_t mostEntries = std::size_t(1) << 24;
        std::size_t entries = 0;
        forEachPart(m_bytes, field, [&](std::string_view part) {
            m_job.checkStop();
            const auto offset = std::size_t(part.data() - m_bytes.data());
            constexpr std::string_view nextStep = "The profile is damaged; write it again.";
            if (++entries > mostEntries && field != ProfileField::Sample)
                throw FileError(m_file, offset, "a table is over the limit of " + formatCount(mostEntries, "row"),
                                nextStep);
            try {
                readOne(part);
            } catch (const protozero::exception &) {
                throw FileError(m_file, offset, "a message is not well formed", nextStep);
            } catch (const Error &error) {
                throw FileError(m_file, offset, error.what(), nextStep);
            }
        });
    }

    std::string_view text(std::uint64_t index)
    {
        if (index >= m_strings.size())
            throw Error(fmt::format("there is no string {}, so the profile may be truncated", index));
        // Each use may be copied, so a few bytes could otherwise ask for any amount of memory.
        m_usedText += m_strings[index].size();
        if (m_usedText > limits::heldBytes)
            throw Error("its names add up to more than the limit of " + formatBytes(limits::heldBytes));
        return m_strings[index];
    }

    template<class Value>
    static const Value &lookUp(const ById<Value> &values, std::uint64_t id, std::string_view kind)
    {
        const auto found = values.find(id);
        if (found == values.end())
            throw Error(fmt::format("there is no {} with the id {}", kind, id));
        return found->second;
    }

    template<class Value>
    static void define(ById<Value> &values, std::uint64_t id, Value value, std::string_view kind)
    {
        if (id == 0 || !values.emplace(id, std::move(value)).second)
            throw Error(fmt::format("a {} has the id {}, which is {}", kind, id, id == 0 ? "reserved" : "taken"));
    }

    ValueType valueTypeIn(std::string_view bytes)
    {
        const Numbers<ValueTypeField> fields(bytes);
        return {text(fields[ValueTypeField::Type]), text(fields[ValueTypeField::Unit])};
    }

    void chooseSampleType(std::string_view asked)
    {
        const Numbers<ProfileField> fields(m_bytes);
        const std::uint64_t usual = fields[ProfileField::DefaultSampleType];
        if (usual >= m_strings.size())
            throw FileError(m_file, {}, fmt::format("the default sample type is string {}, which is missing", usual));
        // Each becomes a profile with stacks of its own.
        constexpr std::size_t mostTypes = 64;
        if (m_types.size() > mostTypes)
            throw FileError(m_file, {}, "it has more than the limit of " + formatCount(mostTypes, "sample type"));
        m_magnitudes.resize(m_types.size());
        std::vector<std::string_view> names;
        names.reserve(m_types.size());
        for (const ValueType &type : m_types)
            names.push_back(type.type);
        const std::string_view name = asked.empty() ? m_strings[usual] : asked;
        const auto found = name.empty() ? names.end() : std::ranges::find(names, name);
        if (found == names.end() && !asked.empty())
            throw UsageError(fmt::format("{} has no sample type \"{}\". Choose one of: {}.", m_file.string(), asked,
                                         fmt::join(names, ", ")));
        if (names.empty())
            return;
        m_chosen = found == names.end() ? names.size() - 1 : std::size_t(found - names.begin());
        readEach(ProfileField::PeriodType, [&](std::string_view bytes) {
            if (valueTypeIn(bytes).unit == "nanoseconds" && fields[ProfileField::Period] <= limits::time)
                m_builder.profile().periodNanoseconds = std::int64_t(fields[ProfileField::Period]);
        });
    }

    void readMapping(std::string_view bytes)
    {
        const Numbers<MappingField> fields(bytes);
        Mapping mapping{.start = fields[MappingField::Start],
                        .end = fields[MappingField::End],
                        .offset = fields[MappingField::Offset],
                        .isMainExecutable = m_mappings.empty(),
                        .path = std::string(text(fields[MappingField::Path])),
                        .buildId = std::string(text(fields[MappingField::BuildId]))};
        for (char &digit : mapping.buildId)
            digit = char(std::tolower(static_cast<unsigned char>(digit)));
        define(m_mappings, fields[MappingField::Id], m_builder.mapping(mapping), "mapping");
    }

    void readFunction(std::string_view bytes)
    {
        const Numbers<FunctionField> fields(bytes);
        const std::string_view linkageName = text(fields[FunctionField::LinkageName]);
        std::string_view name = text(fields[FunctionField::Name]);
        if (name.empty())
            name = linkageName;
        define(m_functions, fields[FunctionField::Id],
               {std::string(name), text(fields[FunctionField::File]), isMangled(name) ? name : linkageName},
               "function");
    }

    void demangleFunctions()
    {
        std::vector<std::string *> mangled;
        std::vector<std::string_view> symbols;
        for (auto &[id, function] : m_functions) {
            if (function.name.starts_with("_Z")) {
                mangled.push_back(&function.name);
                symbols.emplace_back(function.name);
            }
        }
        std::vector<std::string> names = shownNames(symbols, m_job);
        for (std::size_t index = 0; index < names.size(); ++index)
            *mangled[index] = std::move(names[index]);
    }

    void readLocation(std::string_view bytes)
    {
        const Numbers<LocationField> fields(bytes);
        Location location{.address = fields[LocationField::Address]};
        std::string module;
        if (fields[LocationField::Mapping] != 0) {
            location.mapping = lookUp(m_mappings, fields[LocationField::Mapping], "mapping");
            module = moduleNameOf(m_builder.profile().mappings[location.mapping]);
        }
        bool hasName = false;
        forEachPart(bytes, LocationField::Line, [&](std::string_view part) {
            const Numbers<LineField> line(part);
            const NamedFunction &function = lookUp(m_functions, line[LineField::Function], "function");
            hasName |= !function.name.empty();
            location.frames.push_back(
                m_builder.frame(function.name.empty() ? namelessNameOf(location, m_builder.profile()) : function.name,
                                module, function.file, std::uint32_t(line[LineField::Line]), function.symbol));
            if (location.frames.size() > limits::depth)
                throw Error("a location has more lines than a stack may have frames");
        });
        // Without any name, the binary may still give one.
        if (!hasName)
            location.frames.clear();
        define(m_locations, fields[LocationField::Id], std::move(location), "location");
    }

    std::uint32_t labelsOf(std::string_view sample)
    {
        std::string key;
        forEachPart(sample, SampleField::Label, [&](std::string_view part) { key.append(part).push_back('\0'); });
        const auto [known, isNew] = m_labelsOfBytes.try_emplace(std::move(key));
        if (!isNew)
            return known->second;
        std::vector<SampleLabel> labels;
        forEachPart(sample, SampleField::Label, [&](std::string_view part) {
            const Numbers<LabelField> fields(part);
            labels.push_back({std::string(text(fields[LabelField::Key])),
                              fields[LabelField::Text] != 0
                                  ? std::string(text(fields[LabelField::Text]))
                                  : std::to_string(std::int64_t(fields[LabelField::Number]))});
        });
        std::ranges::sort(labels);
        labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
        return known->second =
                   m_labelSets.try_emplace(std::move(labels), std::uint32_t(m_labelSets.size())).first->second;
    }

    void readSample(std::string_view bytes)
    {
        m_stack.clear();
        std::size_t frames = 0;
        forEachNumber(bytes, SampleField::Location, [&](std::uint64_t id) {
            // Only locations that are used enter the profile, so that no binary is missed for the others.
            const auto [entry, isNew] = m_usedLocations.try_emplace(id);
            if (isNew)
                entry->second = m_builder.location(lookUp(m_locations, id, "location"));
            m_stack.push_back(entry->second);
            frames += std::max<std::size_t>(1, m_builder.profile().locations[entry->second].frames.size());
            if (frames > limits::depth)
                throw Error("a stack is deeper than the limit of " + formatCount(limits::depth, "frame"));
        });
        const Group group{m_builder.stack(m_stack), labelsOf(bytes)};
        const auto [entry, isNew] =
            m_groupOfKey.try_emplace(std::uint64_t(group.stack) << 32 | group.labels, m_groups.size());
        if (isNew)
            m_groups.push_back(group);
        m_values.resize(m_groups.size() * m_types.size());
        addValues(bytes, std::span(m_values).subspan(entry->second * m_types.size(), m_types.size()));
        ++m_records;
    }

    void addValues(std::string_view sample, std::span<std::int64_t> sums)
    {
        std::size_t count = 0;
        forEachNumber(sample, SampleField::Value, [&](std::uint64_t number) {
            const std::size_t type = count++;
            if (type >= sums.size())
                return;
            m_magnitudes[type] += std::int64_t(number) < 0 ? 0 - number : number;
            if (m_magnitudes[type] > INT64_MAX)
                throw Error("the profile's values add up to more than 63 bits can hold");
            sums[type] += std::int64_t(number);
        });
        if (count != sums.size())
            throw Error(fmt::format("a sample has {} values, but there are {} sample types", count, sums.size()));
    }

    void applyDropFrames(Profile &profile, std::vector<std::string> &warnings)
    {
        const Numbers<ProfileField> fields(m_bytes);
        try {
            const std::string_view drop = text(fields[ProfileField::DropFrames]);
            if (drop.empty())
                return;
            const std::vector<std::uint32_t> stacks =
                dropFrames(profile, drop, text(fields[ProfileField::KeepFrames]), m_job);
            for (Group &group : m_groups)
                group.stack = stacks[group.stack];
        } catch (const Error &error) {
            warnings.push_back(fileMessage(m_file, {}, error.what(), "All frames are shown."));
        }
    }

    /// `rows` numbers the stacks that look alike. Those whose values add up to 0 are left out.
    [[nodiscard]] Profile profileOfType(Profile profile, std::size_t type, const std::vector<std::uint32_t> &rows) const
    {
        if (type >= m_types.size())
            return profile;
        const ValueType &named = m_types[type];
        profile.name = named.type;
        profile.unit = named.unit == "count" || named.unit.empty() ? named.type : named.unit;
        const bool hasLabels = !m_labelSets.empty() && !m_labelSets.rbegin()->first.empty();
        if (hasLabels) {
            profile.labelSets.resize(m_labelSets.size());
            for (const auto &[labels, index] : m_labelSets)
                profile.labelSets[index] = labels;
        }
        std::vector<std::int64_t> sums(rows.size());
        for (std::size_t group = 0; group < m_groups.size(); ++group)
            sums[rows[m_groups[group].stack]] += m_values[group * m_types.size() + type];
        for (std::size_t group = 0; group < m_groups.size(); ++group) {
            const std::int64_t value = m_values[group * m_types.size() + type];
            if (value == 0 || sums[rows[m_groups[group].stack]] == 0)
                continue;
            profile.samples.push_back({.value = value, .stack = m_groups[group].stack});
            if (hasLabels)
                profile.sampleLabels.push_back(m_groups[group].labels);
        }
        return profile;
    }

    const std::filesystem::path &m_file;
    std::string_view m_bytes;
    const Job &m_job;
    std::vector<std::string_view> m_strings;
    std::size_t m_usedText = 0;
    std::vector<ValueType> m_types;
    std::size_t m_chosen = 0;
    ById<std::uint32_t> m_mappings;
    ById<NamedFunction> m_functions;
    ById<Location> m_locations;
    ById<std::uint32_t> m_usedLocations;
    ProfileBuilder m_builder;
    std::vector<std::uint32_t> m_stack;
    std::int64_t m_records = 0;
    std::map<std::vector<SampleLabel>, std::uint32_t> m_labelSets;
    /// By the bytes of a sample's labels, which are quicker to compare than their texts.
    std::unordered_map<std::string, std::uint32_t> m_labelsOfBytes;
    std::vector<Group> m_groups;
    ById<std::size_t> m_groupOfKey;
    /// For each group, the sum of each type.
    std::vector<std::int64_t> m_values;
    /// For each type. While they fit, no sum of values can overflow.
    std::vector<std::uint64_t> m_magnitudes;
};

Trace readPprof(const std::vector<std::filesystem::path> &paths, const LoadOptions &options, const Job &job)
{
    const std::filesystem::path &file = paths.front();
    const WholeStream content = readWhole(*openDecompressed(file), file);
    constexpr std::string_view nextStep = "A pprof profile cannot be read in part; copy or write it again.";
    if (!content.damage.empty())
        throw FileError(file, content.bytes.size(), content.damage, nextStep);
    try {
        return MessageReader(file, content.bytes, job).read(options);
    } catch (const protozero::end_of_buffer_exception &) {
        throw FileError(file, content.bytes.size(), "the profile is truncated", nextStep);
    } catch (const protozero::exception &) {
        throw FileError(file, {}, "this begins as a pprof profile, but is no protocol buffer to its end", nextStep);
    }
}

const Registered<Format> pprofFormat({
    .name = "pprof",
    .order = Signature::Guess,
    .recognises = [](const Probe &probe) { return beginsAsProfile(probe.head); },
    .read = readPprof,
});

} // namespace
} // namespace corelane::pprof
