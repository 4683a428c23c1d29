#include "core/base/limits.h"
#include "core/base/namelimit.h"
#include "core/base/text.h"
#include "core/formats/pprof/wire.h"
#include "core/import/format.h"
#include "core/io/decompress.h"
#include "core/symbols/modulefile.h"
#include "core/symbols/profilebuilder.h"
#include "core/symbols/symbolize.h"
#include "core/symbols/symbolname.h"
#include "core/trace/stacktotals.h"

#include <fmt/format.h>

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
        const std::int64_t stacks = dropStacksOfNoValue(profile);
        return {.counts = {{"records", m_records},
                           {"locations", std::ssize(m_locations)},
                           {"sample_types", std::ssize(m_types)},
                           {"stacks", stacks},
                           {"total", m_total}},
                .warnings = profile.warnings,
                .profiles = {std::make_shared<const Profile>(std::move(profile))}};
    }

private:
    struct ValueType {
        std::string_view type;
        std::string_view unit;
    };

    struct NamedFunction {
        std::string name;
        std::string_view file;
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
        const ValueType &chosen = m_types[m_chosen];
        m_builder.profile().unit = chosen.unit == "count" || chosen.unit.empty() ? chosen.type : chosen.unit;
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
        define(m_functions, fields[FunctionField::Id], {std::string(name), text(fields[FunctionField::File])},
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
                                module, function.file, std::uint32_t(line[LineField::Line])));
            if (location.frames.size() > limits::depth)
                throw Error("a location has more lines than a stack may have frames");
        });
        // Without any name, the binary may still give one.
        if (!hasName)
            location.frames.clear();
        define(m_locations, fields[LocationField::Id], std::move(location), "location");
    }

    void readSample(std::string_view bytes)
    {
        std::size_t values = 0;
        std::int64_t value = 0;
        forEachNumber(bytes, SampleField::Value, [&](std::uint64_t number) {
            if (values++ == m_chosen)
                value = std::int64_t(number);
        });
        if (values != m_types.size())
            throw Error(fmt::format("a sample has {} values, but there are {} sample types", values, m_types.size()));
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
        m_builder.add({.value = value, .stack = m_builder.stack(m_stack)});
        m_total += value;
        ++m_records;
    }

    /// Returns how many distinct stacks are left.
    std::int64_t dropStacksOfNoValue(Profile &profile) const
    {
        const std::vector<std::uint32_t> rows = distinctStackNumbers(profile, m_job);
        std::vector<std::int64_t> sums(rows.size());
        for (const Sample &sample : profile.samples)
            sums[rows[sample.stack]] += sample.value;
        std::erase_if(profile.samples,
                      [&](const Sample &sample) { return sample.value == 0 || sums[rows[sample.stack]] == 0; });
        return std::ssize(sums) - std::ranges::count(sums, 0);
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
    std::int64_t m_total = 0;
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
