#pragma once

#include "core/io/filestamp.h"

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace corelane {

class Packer;
class Unpacker;

/// Names an entry, and says what it was made from. That always includes this build of the program.
class CacheKey {
public:
    /// There is one entry for each `kind` and file, by whichever path it is reached.
    CacheKey(std::string_view kind, const std::filesystem::path &file);

    /// The entry is stale once any of these differs.
    void dependOn(const FileStamp &stamp);
    void dependOn(std::string_view text);

    [[nodiscard]] const std::string &fileName() const { return m_fileName; }
    [[nodiscard]] const std::string &origin() const { return m_origin; }

    bool operator==(const CacheKey &) const = default;

private:
    std::string m_fileName;
    std::string m_origin;
};

/// A folder of compressed entries that any number of threads and processes of one user may share. It only
/// saves time, so nothing here throws for a folder that cannot be used.
class Cache {
public:
    /// An empty path gives a cache that holds nothing.
    explicit Cache(std::filesystem::path folder);

    [[nodiscard]] bool isEnabled() const { return !m_folder.empty(); }
    /// False if the entry is missing, stale or corrupt, or if `unpack` throws `Overrun` or leaves some of it.
    [[nodiscard]] bool read(const CacheKey &key, const std::function<void(Unpacker &)> &unpack) const;
    [[nodiscard]] std::optional<std::string> read(const CacheKey &key) const;
    /// The entry appears whole or not at all, and is never held in memory.
    void write(const CacheKey &key, const std::function<void(Packer &)> &pack);
    void write(const CacheKey &key, std::string_view bytes);
    /// Why a write failed, or empty.
    [[nodiscard]] std::string failure() const;
    /// If anything was written, removes the entries that were used longest ago until the rest fit the size cap:
    /// `CORELANE_CACHE_MB` mebibytes, or 2 GiB. Those used since this object was made always stay.
    void trim() const;

private:
    std::filesystem::path m_folder;
    std::filesystem::file_time_type m_opened = std::filesystem::file_time_type::clock::now();
    mutable std::mutex m_mutex;
    std::string m_failure;
    bool m_hasWritten = false;
};

} // namespace corelane
