#include "core/output/overwrite.h"

#include "core/base/error.h"

namespace corelane {

void refuseToOverwrite(const Trace &trace, const std::filesystem::path &output)
{
    std::error_code missing;
    for (const std::filesystem::path &input : trace.paths) {
        if (std::filesystem::equivalent(input, output, missing))
            throw UsageError(output.string() + " is an input. Choose another name for the output.");
    }
}

} // namespace corelane
