#include "core/record/recordingfile.h"

#include "core/io/decompress.h"
#include "core/io/filestamp.h"
#include "core/io/outputfile.h"

#include <QDir>

#include <unistd.h>

namespace corelane {
namespace {

bool holdsRecording(const std::filesystem::path &file)
{
    return stampOf(file).bytes > 0 && readPrefix(*openDecompressed(file), 8) == "PERFILE2";
}

std::filesystem::path backupOf(const std::filesystem::path &file)
{
    return file.native() + ".old";
}

void refuseOtherKinds(const std::filesystem::path &file)
{
    if (stampOf(file).bytes > 0 && !holdsRecording(file))
        throw UsageError(file.string() + " exists, and is no recording. Choose another name, or remove it first.");
}

std::filesystem::path destinationOf(const std::filesystem::path &output)
{
    if (isStandardOutput(output)) {
        if (isatty(STDOUT_FILENO) != 0)
            throw UsageError("A recording is not written to a terminal. Redirect the output, or give a file name.");
        return {};
    }
    std::error_code error;
    std::filesystem::path path = std::filesystem::weakly_canonical(std::filesystem::absolute(output, error), error);
    if (path.filename().empty() || (std::filesystem::exists(path, error) && !std::filesystem::is_regular_file(path)))
        throw FileError(output, {}, "this is no regular file", "Give a file name for the recording.");
    refuseOtherKinds(path);
    if (holdsRecording(path))
        refuseOtherKinds(backupOf(path));
    return path;
}

QString folderPatternFor(const std::filesystem::path &destination)
{
    // Beside the output, so that a rename puts it in place.
    return destination.empty() ? QDir::temp().filePath("corelane-XXXXXX")
                               : QFile::decodeName((destination.parent_path() / ".corelane-XXXXXX").c_str());
}

} // namespace

RecordingFile::RecordingFile(std::filesystem::path output)
    : m_output(std::move(output)), m_destination(destinationOf(m_output)), m_folder(folderPatternFor(m_destination))
{
    if (!m_folder.isValid())
        throw FileError(m_output, {}, "cannot be written: " + m_folder.errorString().toStdString(),
                        "Choose a writable folder.");
}

std::filesystem::path RecordingFile::folder() const
{
    return QFile::encodeName(m_folder.path()).toStdString();
}

bool RecordingFile::isStarted() const
{
    return holdsRecording(path());
}

/// perf fills in the size of the data section last of all.
bool RecordingFile::isFinished() const
{
    constexpr std::uint64_t dataSizeOffset = 48;
    return isStarted() && readPrefix(*openFile(path(), dataSizeOffset), 8).find_first_not_of('\0') != std::string::npos;
}

void RecordingFile::commit() const
{
    if (m_destination.empty()) {
        OutputFile output(m_output);
        const std::unique_ptr<ByteStream> content = openFile(path());
        std::string block(std::size_t(1) << 20, '\0');
        while (const std::size_t count = content->read(block))
            output.write({block.data(), count});
        output.commit();
        return;
    }
    std::error_code error;
    // Whatever is there by now, as the command may have written it.
    if (stampOf(m_destination).bytes > 0)
        std::filesystem::rename(m_destination, backupOf(m_destination), error);
    if (!error)
        std::filesystem::rename(path(), m_destination, error);
    if (error)
        throw FileError(m_output, {}, "cannot be written: " + error.message(), "Choose a writable folder.");
}

} // namespace corelane
