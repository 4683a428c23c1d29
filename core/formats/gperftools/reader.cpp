#include "core/base/damagelog.h"
#include "core/base/idmap.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/gperftools/layout.h"
#include "core/formats/gperftools/memorymap.h"
#include "core/import/format.h"
#include "core/io/decompress.h"
#include "core/symbols/profilebuilder.h"

#include <fmt/format.h>

#include <array>
#include <optional>

namespace corelane::gperftools {
namespace {

constexpr Damage emptyRecord{"a record with a count or depth of 0 was skipped", {}, "malformed_record"};

bool isSignalFrame(const Location &location, const Profile &profile)
{
    constexpr std::array<std::string_view, 6> names{"CpuProfiler::prof_handler",
                                                    "ProfileHandler::SignalHandler",
                                                    "__restore_rt",
                                                    "__restore",
                                                    "__kernel_rt_sigreturn",
                                                    "__kernel_sigreturn"};
    return std::ranges::any_of(location.frames, [&](const Frame &frame) {
        return std::ranges::count(names, profile.functions[frame.function].name) > 0;
    });
}

class ProfileReader {
public:
    ProfileReader(const std::filesystem::path &file, const LoadOptions &options, const Job &job)
        : m_file(file), m_options(options), m_job(job), m_content(readWhole(*openDecompressed(file), file))
    {
    }

    Trace read()
    {
        std::optional<SlotReader> slots = SlotReader::of(m_content.bytes);
        if (!slots || slots->slotsLeft() < headerSlots)
            throw FileError(m_file, m_content.bytes.size(), "the profile is truncated inside its header",
                            "Record again, and let the program end normally.");
        const std::array header{slots->next(), slots->next(), slots->next(), slots->next(), slots->next()};
        if (header[2] != 0)
            throw FileError(m_file, {}, fmt::format("this is a gperftools profile of version {}", header[2]),
                            "Corelane reads version 0.");
        const auto period = std::int64_t(std::min<std::uint64_t>(header[3], limits::time / 1000));
        m_profile.periodNanoseconds = period * 1000;

        MemoryMap map(m_file, m_profile, m_trace.warnings);
        if (readRecords(*slots))
            map.read(m_content, slots->offset(), m_job);
        m_damage.appendTo(m_trace.warnings);
        map.symbolizeProfile(m_options.symbols, m_job);
        m_trace.profiles = {std::make_shared<const Profile>(mergeStacks())};
        m_trace.counts = {{"samples", m_samples},
                          {"records", std::ssize(m_records)},
                          {"stacks", std::ssize(m_trace.defaultProfile()->stacks)},
                          {"period_us", period}};
        return std::move(m_trace);
    }

private:
    struct Record {
        std::int64_t count = 0;
        std::size_t depth = 0;
    };

    void warn(std::optional<std::size_t> offset, std::string_view cause, std::string_view nextStep = {})
    {
        m_trace.warnings.push_back(fileMessage(m_file, offset, cause, nextStep));
    }

    /// Returns whether it found the trailer.
    bool readRecords(SlotReader &slots)
    {
        bool hasTrailer = false;
        std::size_t start = slots.offset();
        m_locations.reserve(slots.slotsLeft());
        for (; !(hasTrailer = slots.skipTrailer()) && slots.slotsLeft() >= 2; start = slots.offset()) {
            m_job.checkStop();
            const std::uint64_t count = slots.next();
            const std::uint64_t depth = slots.next();
            if (depth > slots.slotsLeft())
                break;
            if (depth > limits::depth)
                throw FileError(m_file, start, "a stack is deeper than the limit of " + formatCount(limits::depth));
            if (__builtin_add_overflow(m_samples, depth > 0 ? count : 0, &m_samples))
                throw FileError(m_file, start, "the counts add up to more than 63 bits can hold");
            for (std::size_t frame = 0; frame < depth; ++frame) {
                if (const std::uint64_t address = slots.next(); count > 0)
                    m_locations.push_back(locationOf(address, frame > 0));
            }
            if (count > 0 && depth > 0)
                m_records.push_back({std::int64_t(count), depth});
            else
                m_damage.note(emptyRecord, m_file, start);
        }
        if (!hasTrailer)
            warn(start, "the profile is truncated, and has no trailer or memory map",
                 "Let the program end normally, or call ProfilerStop.");
        return hasTrailer;
    }

    std::uint32_t locationOf(std::uint64_t address, bool isReturnAddress)
    {
        auto &known = isReturnAddress ? m_returnLocations : m_leafLocations;
        const auto [entry, isNew] = known.try_emplace(address, std::uint32_t(m_profile.locations.size()));
        if (isNew)
            m_profile.locations.push_back({.address = address, .isReturnAddress = isReturnAddress});
        return entry->second;
    }

    /// Some unwinders leave the profiler's signal handler, or the leaf a second time, below the leaf.
    Profile mergeStacks()
    {
        std::vector<bool> isSignal;
        isSignal.reserve(m_profile.locations.size());
        for (const Location &location : m_profile.locations)
            isSignal.push_back(isSignalFrame(location, m_profile));
        ProfileBuilder builder(std::move(m_profile));
        const std::vector<Location> &locations = builder.profile().locations;
        std::span<std::uint32_t> rest(m_locations);
        for (const Record &record : m_records) {
            m_job.checkStop();
            const std::span<std::uint32_t> stack = rest.first(record.depth);
            rest = rest.subspan(record.depth);
            std::size_t caller = 1;
            while (caller < stack.size() && isSignal[stack[caller]])
                ++caller;
            if (caller < stack.size() && locations[stack[caller]].address == locations[stack[0]].address)
                ++caller;
            stack[caller - 1] = stack[0];
            builder.add({.value = record.count, .stack = builder.stack(stack.subspan(caller - 1))});
        }
        return builder.finish();
    }

    const std::filesystem::path &m_file;
    const LoadOptions &m_options;
    const Job &m_job;
    const WholeStream m_content;
    Trace m_trace;
    DamageLog m_damage;
    Profile m_profile;
    IdMap<std::uint32_t> m_leafLocations;
    IdMap<std::uint32_t> m_returnLocations;
    std::vector<Record> m_records;
    /// Of all records, one after another.
    std::vector<std::uint32_t> m_locations;
    std::int64_t m_samples = 0;
};

const Registered<Format> gperftoolsFormat({
    .name = "gperftools",
    .order = Signature::Structure,
    .recognises = [](const Probe &probe) { return SlotReader::of(probe.head).has_value(); },
    .read = [](const std::vector<std::filesystem::path> &paths, const LoadOptions &options,
               const Job &job) { return ProfileReader(paths.front(), options, job).read(); },
});

} // namespace
} // namespace corelane::gperftools
