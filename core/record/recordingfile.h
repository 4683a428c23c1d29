#pragma once

#include <QTemporaryDir>

#include <filesystem>

namespace corelane {

/// Where a recording is made, and how it then becomes the output.
class RecordingFile {
public:
    /// Throws `Error` if `output` cannot be written, or holds anything but a recording.
    explicit RecordingFile(std::filesystem::path output);

    /// A private folder on the output's file system, which goes with this object.
    [[nodiscard]] std::filesystem::path folder() const;
    /// The file in it for perf to write.
    [[nodiscard]] std::filesystem::path path() const { return folder() / "perf.data"; }
    /// Whether perf has written anything, and whether it has completed the file.
    [[nodiscard]] bool isStarted() const;
    [[nodiscard]] bool isFinished() const;

    /// A recording that is replaced is kept as OUTPUT.old.
    void commit() const;

private:
    std::filesystem::path m_output;
    /// The file to replace, behind any links. Empty for standard output.
    std::filesystem::path m_destination;
    QTemporaryDir m_folder;
};

} // namespace corelane
