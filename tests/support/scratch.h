#pragma once

#include "core/import/format.h"
#include "core/query/query.h"
#include "core/query/table.h"

#include <QTemporaryDir>

namespace corelane::test {

/// A folder that lasts as long as this object.
class Scratch {
public:
    [[nodiscard]] std::filesystem::path path(const std::filesystem::path &name = {}) const;
    /// Creates the file, and any folders above it.
    std::filesystem::path write(const std::filesystem::path &name, std::string_view bytes);

private:
    QTemporaryDir m_folder;
};

[[nodiscard]] std::string contentOf(const std::filesystem::path &file);

/// Everything in the trace, on its recorded schedule.
[[nodiscard]] Query queryOf(std::shared_ptr<const Trace> trace);
[[nodiscard]] Query openQuery(const std::filesystem::path &path, const LoadOptions &options = {});

/// The named columns as "a b c" for each row, in the table's order.
[[nodiscard]] QStringList rowsOf(const Table &table, const std::vector<std::string> &columns);
[[nodiscard]] QStringList rowsOf(std::string_view table, const Query &query, const std::vector<std::string> &columns);

/// Throws if the trace has no such count.
[[nodiscard]] std::int64_t countOf(const Trace &trace, std::string_view name);
[[nodiscard]] bool warnsOf(const Trace &trace, std::string_view text);

/// The `corelane` program and the bundled sample of this build.
[[nodiscard]] std::filesystem::path programPath();
[[nodiscard]] std::filesystem::path samplePath();

struct Finished {
    int status = 0;
    QString out;
    QString err;
};

/// Runs `corelane` with no display.
[[nodiscard]] Finished runCorelane(const std::vector<std::string> &arguments);

} // namespace corelane::test
