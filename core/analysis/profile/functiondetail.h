#pragma once

#include "core/base/job.h"
#include "core/query/table.h"
#include "core/trace/profile.h"

#include <filesystem>

namespace corelane {

/// Where one function's value comes from and goes. A stack counts once in each row, however often it recurses.
struct FunctionDetail {
    /// Some stack holds the function.
    bool occurs = false;
    /// Columns `total` and `function`, the largest first.
    Table callers;
    Table callees;
    /// Columns `self`, `total`, their shares, `line` and, if the file was found, `source`: then a row for each of its
    /// lines.
    Table lines;
    /// The row of `lines` with the largest self value, or else total; or that of the place asked for.
    std::size_t hottestRow = 0;
    /// Which file `lines` shows, or why it shows none.
    std::string aboutSource;
};

/// Describes the functions named `function.name`, in `function.module` unless that is empty. Where the source is not
/// at its recorded path, it is looked for in and beside each of `inputs`, and in the folder above. A `place` is
/// shown instead of the hottest line, whether or not it has samples.
[[nodiscard]] FunctionDetail functionDetail(const Profile &profile, const Function &function,
                                            const std::vector<std::filesystem::path> &inputs, const Job &job,
                                            const SourceLine &place = {});

/// Of the functions whose source is found in that way, the one that costs most in itself and in code without source.
[[nodiscard]] std::optional<Function>
heaviestWithSource(const Profile &profile, const std::vector<std::filesystem::path> &inputs, const Job &job);

} // namespace corelane
