#include "core/output/overwrite.h"

#include "core/base/error.h"
#include "core/import/format.h"
#include "core/symbols/elffile.h"
#include "core/trace/records.h"

namespace corelane {
namespace {

std::vector<std::filesystem::path> filesBehind(const Trace &trace)
{
    std::vector<std::filesystem::path> files = trace.paths;
    const Format *format = Registered<Format>::find(trace.format);
    for (const std::filesystem::path &path : trace.paths) {
        if (std::error_code missing; !format || !std::filesystem::exists(path, missing))
            continue;
        for (const auto filesAt : {format->sourceFiles, format->sideFiles}) {
            if (filesAt)
                std::ranges::move(filesAt(path), std::back_inserter(files));
        }
    }
    if (trace.records)
        std::ranges::transform(trace.records->inputs(), std::back_inserter(files), &RecordInput::path);
    return files;
}

} // namespace

void refuseToOverwrite(const Trace &trace, const std::filesystem::path &output)
{
    std::error_code missing;
    if (!std::filesystem::exists(output, missing))
        return;
    // Which binaries give the symbols is not known until they are needed, and no output is ever one.
    if (ElfFile::open(output))
        throw UsageError(output.string() + " is a program or library. Choose another name for the output.");
    for (const std::filesystem::path &input : filesBehind(trace)) {
        if (std::filesystem::equivalent(input, output, missing))
            throw UsageError(output.string() + " is an input. Choose another name for the output.");
    }
}

} // namespace corelane
