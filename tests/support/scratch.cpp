#include "tests/support/scratch.h"

#include "core/formats/load.h"
#include "core/io/bytestream.h"
#include "core/output/tabletext.h"
#include "core/query/tablekind.h"

#include <QCoreApplication>
#include <QProcess>

#include <fstream>

namespace corelane::test {

std::filesystem::path Scratch::path(const std::filesystem::path &name) const
{
    const std::filesystem::path folder = m_folder.path().toStdString();
    return name.empty() ? folder : folder / name;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the folder that this object stands for.
std::filesystem::path Scratch::write(const std::filesystem::path &name, std::string_view bytes)
{
    std::filesystem::create_directories(path(name).parent_path());
    std::ofstream file(path(name), std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file << bytes << std::flush;
    return path(name);
}

std::string contentOf(const std::filesystem::path &file)
{
    return readWhole(*openFile(file), file).bytes;
}

Query queryOf(std::shared_ptr<const Trace> trace)
{
    Query query{.schedule = trace->recorded};
    query.trace = std::move(trace);
    return query;
}

Query openQuery(const std::filesystem::path &path, const LoadOptions &options)
{
    return queryOf(loadTrace({path}, options, {}));
}

QStringList rowsOf(const Table &table, const std::vector<std::string> &columns)
{
    QStringList rows;
    for (std::size_t row = 0; row < table.rowCount; ++row) {
        QStringList fields;
        for (const std::string &name : columns) {
            const Cell cell = table.cell(row, table.findColumn(name).value());
            const auto *text = std::get_if<std::string>(&cell);
            fields << QString::fromStdString(text ? *text : jsonText(cell));
        }
        rows << fields.join(' ');
    }
    return rows;
}

QStringList rowsOf(std::string_view table, const Query &query, const std::vector<std::string> &columns)
{
    return rowsOf(makeTable(table, query, {}), columns);
}

std::int64_t countOf(const Trace &trace, std::string_view name)
{
    return trace.counts.at(std::size_t(std::ranges::find(trace.counts, name, &Count::name) - trace.counts.begin()))
        .value;
}

bool warnsOf(const Trace &trace, std::string_view text)
{
    return std::ranges::any_of(trace.warnings,
                               [&](const std::string &warning) { return warning.find(text) != std::string::npos; });
}

std::filesystem::path programPath()
{
    return std::filesystem::path(QCoreApplication::applicationDirPath().toStdString()) / "corelane";
}

std::filesystem::path samplePath()
{
    return programPath().parent_path().parent_path() / "share/corelane/sample/pipeline.trace";
}

Finished runCorelane(const std::vector<std::string> &arguments)
{
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char *variable : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        environment.remove(variable);
    QStringList words;
    for (const std::string &argument : arguments)
        words << QString::fromStdString(argument);
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start(QString::fromStdString(programPath()), words);
    const bool exited = process.waitForFinished(-1) && process.exitStatus() == QProcess::NormalExit;
    return {exited ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
}

} // namespace corelane::test
