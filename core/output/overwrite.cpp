#include "core/output/overwrite.h"

#include "core/base/error.h"
#include "core/formats/detect.h"
#include "core/io/bytestream.h"
#include "core/io/filestamp.h"
#include "core/io/outputfile.h"
#include "core/symbols/elffile.h"
#include "core/trace/records.h"

#include <QRegularExpression>
#include <fmt/format.h>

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

std::string_view formatHeldBy(const std::filesystem::path &file)
try {
    const std::string_view format = detectFormat(file).name;
    // Any web page is taken for a systrace, whose events come only after megabytes of script.
    if (format != "ftrace" || !readPrefix(*openFile(file), 64).starts_with('<'))
        return format;
    const std::string page = readWhole(*openFile(file), file).bytes;
    const auto has = [&](std::string_view text) { return page.find(text) != std::string::npos; };
    return has(R"(class="trace-data")") || has("linuxPerfData = \"") ? format : "";
} catch (const FileError &) {
    return {};
}

bool fitsItsEnding(const std::filesystem::path &file)
{
    static const std::map<QString, const char *> beginnings{
        {".png", "^.PNG"},
        {".pdf", "^%PDF-"},
        {".svg", "<svg"},
        {".html", "<html|<!doctype html"},
        {".htm", "<html|<!doctype html"},
        {".json", R"(^\s*[[{])"},
    };
    const auto known = beginnings.find(QString::fromStdString(file.extension()).toLower());
    const QString head = QString::fromLatin1(QByteArray::fromStdString(readPrefix(*openFile(file), 4096)));
    return known == beginnings.end()
        ? !head.contains(QChar(0))
        : head.contains(QRegularExpression(known->second, QRegularExpression::CaseInsensitiveOption));
}

} // namespace

void refuseToOverwrite(const Trace &trace, const std::filesystem::path &output, std::string_view format)
{
    const auto refuse = [&](std::string_view what) {
        throw UsageError(fmt::format("{} is {}. Choose another name for the output.", output.string(), what));
    };
    std::error_code missing;
    const std::filesystem::path file = isStandardOutput(output) ? "/proc/self/fd/1" : output;
    if (!std::filesystem::exists(file, missing) || std::filesystem::is_other(file, missing))
        return;
    for (const std::filesystem::path &input : filesBehind(trace)) {
        if (std::filesystem::equivalent(input, file, missing))
            refuse("an input");
    }
    if (isStandardOutput(output) || std::filesystem::is_directory(file, missing) || stampOf(file).bytes == 0)
        return;
    if (ElfFile::open(file))
        refuse("a program or library");
    const std::string_view held = formatHeldBy(file);
    if (held != format && !held.empty())
        refuse(fmt::format("a {} file, which this output would destroy", held));
    if (held != format || (format.empty() && !fitsItsEnding(file)))
        refuse("another kind of file, which this output would destroy");
}

} // namespace corelane
