#include "core/io/outputfile.h"

#include "core/base/error.h"

#include <QFile>
#include <QSaveFile>

#include <unistd.h>

namespace corelane {

bool isStandardOutput(const std::filesystem::path &path)
{
    // The last step of these links leads to the file that output is redirected to, which must not be replaced.
    std::error_code missing;
    const auto isOurDescriptor = [&](const std::filesystem::path &name) {
        return name.filename() == "1" && std::filesystem::equivalent(name.parent_path(), "/proc/self/fd", missing);
    };
    std::filesystem::path name = path;
    constexpr int mostLinks = 8;
    for (int step = 0; step < mostLinks && !isOurDescriptor(name) && std::filesystem::is_symlink(name, missing); ++step)
        name = name.parent_path() / std::filesystem::read_symlink(name, missing);
    return path == "-" || isOurDescriptor(name);
}

OutputFile::OutputFile(const std::filesystem::path &path, Access access) : m_path(path)
{
    if (isStandardOutput(path)) {
        auto output = std::make_unique<QFile>();
        const bool isOpen = output->open(STDOUT_FILENO, QIODevice::WriteOnly);
        m_file = std::move(output);
        if (!isOpen)
            fail();
        return;
    }
    m_file = std::make_unique<QSaveFile>(QFile::decodeName(path.c_str()));
    // The finished file takes the path's place, which would destroy a pipe or a device such as /dev/null.
    if (std::error_code ignored; std::filesystem::is_other(path, ignored))
        throw FileError(path, {}, "cannot be written: it is a pipe or a device", "Name a regular file.");
    if (QFile::encodeName(m_file->fileName()) != path.c_str())
        throw FileError(path, {}, "cannot be written: its path is not valid UTF-8", "Choose another name or folder.");
    if (!m_file->open(QIODevice::WriteOnly))
        fail();
    if (access == Private)
        m_file->setPermissions(QFile::ReadOwner | QFile::WriteOwner);
}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::string_view bytes)
{
    if (m_file->write(bytes.data(), qint64(bytes.size())) != qint64(bytes.size()))
        fail();
}

QIODevice &OutputFile::device()
{
    return *m_file;
}

void OutputFile::commit()
{
    // QSaveFile::commit overlooks a failure of its own last flush.
    auto *replacement = qobject_cast<QSaveFile *>(m_file.get());
    if (!m_file->flush() || m_file->error() != QFile::NoError || (replacement && !replacement->commit()))
        fail();
}

void OutputFile::fail() const
{
    // Qt forgets the cause of a write that failed part of the way.
    const int cause = errno;
    if (cause == EPIPE)
        throw ClosedPipe();
    const bool isFull = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    throw FileError(m_path, {},
                    "cannot be written: "
                        + (isFull ? std::generic_category().message(cause) : m_file->errorString().toStdString()),
                    "Choose a writable folder with free space.");
}

} // namespace corelane
