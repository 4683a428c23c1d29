#include "core/io/outputfile.h"

#include "core/base/error.h"

#include <QFile>
#include <QSaveFile>

namespace corelane {

OutputFile::OutputFile(const std::filesystem::path &path)
    : m_path(path), m_file(std::make_unique<QSaveFile>(QFile::decodeName(path.c_str())))
{
    // The finished file takes the path's place, which would destroy a pipe or a device such as /dev/null.
    if (std::error_code ignored; std::filesystem::is_other(path, ignored))
        throw FileError(path, {}, "cannot be written: it is a pipe or a device", "Name a regular file.");
    if (QFile::encodeName(m_file->fileName()) != path.c_str())
        throw FileError(path, {}, "cannot be written: its path is not valid UTF-8", "Choose another name or folder.");
    if (!m_file->open(QIODevice::WriteOnly))
        fail();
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
    if (!m_file->flush() || !m_file->commit())
        fail();
}

void OutputFile::fail() const
{
    throw FileError(m_path, {}, "cannot be written: " + m_file->errorString().toStdString(),
                    "Choose a writable folder with free space.");
}

} // namespace corelane
