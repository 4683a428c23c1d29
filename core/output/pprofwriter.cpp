#include "core/analysis/profile/queryprofile.h"
#include "core/base/error.h"
#include "core/base/stringpool.h"
#include "core/base/text.h"
#include "core/formats/pprof/fields.h"
#include "core/io/outputfile.h"
#include "core/output/writer.h"
#include "core/trace/stacktotals.h"

#include <isa-l/igzip_lib.h>
#include <protozero/pbf_builder.hpp>

#include <map>

namespace corelane::pprof {
namespace {

using protozero::pbf_builder;

class MessageWriter {
public:
    explicit MessageWriter(const Profile &profile) : m_profile(profile) { text(""); }

    /// A mapping's or location's id is its index plus 1.
    std::string write(const Job &job)
    {
        writeTypes();
        std::vector<bool> isUsed(m_profile.locations.size());
        std::vector<std::uint64_t> ids;
        for (const StackTotal &total : stackTotals(m_profile)) {
            job.checkStop();
            ids.clear();
            for (const std::uint32_t location : m_profile.stacks[total.stack]) {
                isUsed[location] = true;
                ids.push_back(location + 1);
            }
            pbf_builder<SampleField> sample(m_message, ProfileField::Sample);
            sample.add_packed_uint64(SampleField::Location, ids.begin(), ids.end());
            if (m_profile.hasPeriods)
                sample.add_int64(SampleField::Value, total.count);
            sample.add_int64(SampleField::Value, total.value);
        }
        writeMappings();
        for (std::uint32_t location = 0; location < isUsed.size(); ++location) {
            if (isUsed[location])
                writeLocation(location);
        }
        writeFunctions();
        for (std::uint32_t index = 0; index < m_strings.size(); ++index)
            m_message.add_string(ProfileField::String, m_strings[index]);
        return std::move(m_bytes);
    }

private:
    std::uint64_t text(std::string_view bytes) { return m_strings.intern(validUtf8(bytes)); }

    void writeValueType(ProfileField field, std::string_view type, std::string_view unit)
    {
        pbf_builder<ValueTypeField> message(m_message, field);
        message.add_uint64(ValueTypeField::Type, text(type));
        message.add_uint64(ValueTypeField::Unit, text(unit));
    }

    void writeTypes()
    {
        const std::string &unit = m_profile.unit;
        const bool isSampled = m_profile.periodNanoseconds > 0;
        if (m_profile.hasPeriods)
            writeValueType(ProfileField::SampleType, "samples", "count");
        if (unit == "bytes")
            writeValueType(ProfileField::SampleType, "space", unit);
        else if (unit.ends_with("seconds"))
            writeValueType(ProfileField::SampleType, isSampled ? "cpu" : "time", unit);
        else
            writeValueType(ProfileField::SampleType, unit, "count");
        if (isSampled) {
            writeValueType(ProfileField::PeriodType, "cpu", "nanoseconds");
            m_message.add_int64(ProfileField::Period, m_profile.periodNanoseconds);
        }
    }

    /// Readers take the first for the main executable's.
    void writeMappings()
    {
        for (const bool isMain : {true, false}) {
            for (std::size_t index = 0; index < m_profile.mappings.size(); ++index) {
                const Mapping &mapping = m_profile.mappings[index];
                if (mapping.isMainExecutable != isMain)
                    continue;
                pbf_builder<MappingField> message(m_message, ProfileField::Mapping);
                message.add_uint64(MappingField::Id, index + 1);
                message.add_uint64(MappingField::Start, mapping.start);
                message.add_uint64(MappingField::End, mapping.end);
                message.add_uint64(MappingField::Offset, mapping.offset);
                message.add_uint64(MappingField::Path, text(mapping.path));
                message.add_uint64(MappingField::BuildId, text(mapping.buildId));
                for (const MappingField flag : {MappingField::HasFunctions, MappingField::HasFiles,
                                                MappingField::HasLines, MappingField::HasInlines})
                    message.add_bool(flag, true);
            }
        }
    }

    /// Frames that are shown as offsets get a line too. The format cannot mark a return address, so a reader that
    /// looked one up itself would find what follows the call.
    void writeLocation(std::uint32_t index)
    {
        const Location &location = m_profile.locations[index];
        pbf_builder<LocationField> message(m_message, ProfileField::Location);
        message.add_uint64(LocationField::Id, index + 1);
        if (location.mapping != Mapping::none)
            message.add_uint64(LocationField::Mapping, location.mapping + 1);
        message.add_uint64(LocationField::Address, location.address);
        for (const Frame &frame : location.frames) {
            const auto entry = m_functionIds.try_emplace({frame.function, frame.file}, m_functionIds.size() + 1).first;
            pbf_builder<LineField> line(message, LocationField::Line);
            line.add_uint64(LineField::Function, entry->second);
            line.add_uint64(LineField::Line, frame.line);
        }
    }

    void writeFunctions()
    {
        for (const auto &[functionAndFile, id] : m_functionIds) {
            pbf_builder<FunctionField> message(m_message, ProfileField::Function);
            message.add_uint64(FunctionField::Id, id);
            message.add_uint64(FunctionField::Name, text(m_profile.functions[functionAndFile.first].name));
            message.add_uint64(FunctionField::File, text(m_profile.files[functionAndFile.second]));
        }
    }

    const Profile &m_profile;
    std::string m_bytes;
    pbf_builder<ProfileField> m_message{m_bytes};
    StringPool m_strings;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> m_functionIds;
};

void writeGzipped(std::string &bytes, OutputFile &file)
{
    if (bytes.size() > UINT32_MAX)
        throw Error("The profile is too large for a protocol buffer. Choose a shorter range or fewer threads.");
    std::vector<std::uint8_t> workspace(ISAL_DEF_LVL2_DEFAULT);
    std::vector<char> block(std::size_t(1) << 20);
    const auto stream = std::make_unique<isal_zstream>();
    isal_deflate_init(stream.get());
    stream->gzip_flag = IGZIP_GZIP;
    stream->level = 2;
    stream->level_buf = workspace.data();
    stream->level_buf_size = std::uint32_t(workspace.size());
    stream->next_in = reinterpret_cast<std::uint8_t *>(bytes.data());
    stream->avail_in = std::uint32_t(bytes.size());
    stream->end_of_stream = 1;
    while (stream->internal_state.state != ZSTATE_END) {
        stream->next_out = reinterpret_cast<std::uint8_t *>(block.data());
        stream->avail_out = std::uint32_t(block.size());
        if (isal_deflate(stream.get()) != COMP_OK)
            throw Error("The profile could not be compressed.");
        file.write({block.data(), block.size() - stream->avail_out});
    }
}

std::vector<std::string> writePprof(const Query &query, const std::filesystem::path &output, const Job &job)
{
    const std::shared_ptr<const Profile> profile = requireProfile(query, job);
    std::string bytes = MessageWriter(*profile).write(job);
    OutputFile file(output);
    writeGzipped(bytes, file);
    file.commit();
    return profileNotes(query, *profile);
}

const Registered<Writer> pprofWriter({"pprof", 20, writePprof});

} // namespace
} // namespace corelane::pprof
