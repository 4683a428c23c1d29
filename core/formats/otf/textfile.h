#pragma once

#include "core/base/damagelog.h"
#include "core/base/job.h"
#include "core/formats/otf/fields.h"

namespace corelane::otf {

inline constexpr Damage malformedLine{"a malformed line was skipped", {}, "malformed_line"};

/// `plain` or its compressed form, whichever is there.
[[nodiscard]] std::optional<std::filesystem::path> findPart(const std::filesystem::path &plain);

/// Passes on the whole lines of a file, many at a time, with the offset of the first. `onProgress` gets the number of
/// further bytes of the file that are used up.
void readLineBlocks(const std::filesystem::path &file, DamageLog &damage, const Job &job,
                    const std::function<void(std::string_view lines, std::uint64_t offset)> &consume,
                    const std::function<void(std::uint64_t bytes)> &onProgress);

/// Calls `read(Fields &)` at the start of each line that is not blank. It returns false for a malformed one.
template<class Read>
void readRecords(const std::filesystem::path &file, DamageLog &damage, const Job &job, Read read,
                 const std::function<void(std::uint64_t bytes)> &onProgress = {})
{
    const auto consume = [&](std::string_view lines, std::uint64_t offset) {
        for (Fields fields(lines); !fields.atEnd(); fields.nextLine()) {
            const char *start = fields.position();
            if (!fields.atLineEnd() && !read(fields))
                damage.note(malformedLine, file, offset + std::uint64_t(start - lines.data()));
        }
    };
    readLineBlocks(file, damage, job, consume, onProgress);
}

} // namespace corelane::otf
