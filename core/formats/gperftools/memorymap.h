#pragma once

#include "core/base/job.h"
#include "core/io/bytestream.h"
#include "core/symbols/addressspace.h"
#include "core/symbols/symboloptions.h"

namespace corelane::gperftools {

/// The text that ends a CPU or heap profile, by which its addresses get their names.
class MemoryMap {
public:
    MemoryMap(const std::filesystem::path &file, Profile &profile, std::vector<std::string> &warnings)
        : m_file(file), m_profile(profile), m_warnings(warnings)
    {
    }

    /// Adds the mappings from `start` to the end of the file to the profile.
    void read(const WholeStream &content, std::size_t start, const Job &job);
    /// Gives each of the profile's locations its mapping and its frames.
    void symbolizeProfile(const SymbolOptions &options, const Job &job);

private:
    void addMapping(Mapping mapping);
    void mapFixedBinary(const std::vector<std::filesystem::path> &binaries);

    const std::filesystem::path &m_file;
    Profile &m_profile;
    std::vector<std::string> &m_warnings;
    AddressSpace m_space;
    bool m_hasMainExecutable = false;
};

} // namespace corelane::gperftools
