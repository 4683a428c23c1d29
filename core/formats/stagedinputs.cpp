#include "core/formats/stagedinputs.h"

#include "core/formats/detect.h"
#include "core/formats/load.h"
#include "core/io/decompress.h"
#include "core/io/temporaryfolder.h"
#include "core/io/unpack.h"

#include <fmt/format.h>

#include <set>

namespace corelane {
namespace {

const Format *formatIfAny(const std::filesystem::path &path)
try {
    return &detectFormat(path);
} catch (const FileError &) {
    return nullptr;
}

bool needsUnpacking(const std::filesystem::path &path)
{
    constexpr std::size_t headBytes = 512;
    if (std::error_code missing; !std::filesystem::is_regular_file(path, missing))
        return false;
    // A drmemtrace's files are zip archives of their own.
    const std::string head = readPrefix(*openDecompressed(path), headBytes);
    return startsLikeArchive(head) && !(head.starts_with("PK") && formatIfAny(path));
}

/// What is not recognised is passed over: binaries, notes, and the other files of an OTF trace.
void findTraces(const std::filesystem::path &path, std::multimap<Signature, std::filesystem::path> &found,
                std::vector<std::string> &warnings, const Job &job)
{
    job.checkStop();
    if (path.filename() == "__MACOSX" || path.filename().native().starts_with("._"))
        return;
    if (const Format *format = formatIfAny(path)) {
        found.emplace(format->order, path);
    } else if (std::filesystem::is_directory(path)) {
        std::vector<std::filesystem::path> inside(std::filesystem::directory_iterator(path), {});
        std::ranges::sort(inside);
        for (const std::filesystem::path &entry : inside)
            findTraces(entry, found, warnings, job);
    } else if (needsUnpacking(path)) {
        warnings.push_back(fileMessage(path, {}, "this archive inside an archive is left out",
                                       "If it holds a trace, unpack the outer one and open that."));
    }
}

/// A trace of several files can be opened by more than one of them.
std::vector<std::filesystem::path> distinctTraces(const std::multimap<Signature, std::filesystem::path> &found)
{
    std::vector<std::filesystem::path> traces;
    std::set<std::filesystem::path> covered;
    for (const auto &[signature, path] : found) {
        // Beside a sure trace, a guess is more likely a note.
        if (covered.contains(path) || (signature == Signature::Guess && found.begin()->first != signature))
            continue;
        traces.push_back(path);
        const Format &format = detectFormat(path);
        for (const auto filesAt : {format.sourceFiles, format.sideFiles}) {
            for (const std::filesystem::path &file : filesAt ? filesAt(path) : std::vector<std::filesystem::path>())
                covered.insert(file);
        }
    }
    return traces;
}

/// The temporary folder goes with this object.
class StagedInputs {
public:
    /// The inputs that stand for `path`: itself unless it is a pipe or an archive, and several if that holds several.
    [[nodiscard]] std::vector<std::filesystem::path> stage(const std::filesystem::path &path, const Job &job);

    [[nodiscard]] const std::vector<std::string> &warnings() const { return m_warnings; }
    /// With the names that the user knows in place of the temporary ones.
    [[nodiscard]] std::string inUsersTerms(std::string message) const;

private:
    [[nodiscard]] std::filesystem::path placeFor(const std::filesystem::path &path);
    [[nodiscard]] std::vector<std::filesystem::path> unpack(const std::filesystem::path &path, const Job &job);

    std::optional<TemporaryFolder> m_folder;
    /// Each temporary path, and what it was made from.
    std::vector<std::pair<std::string, std::string>> m_origins;
    std::vector<std::string> m_warnings;
};

std::filesystem::path StagedInputs::placeFor(const std::filesystem::path &path)
{
    if (!m_folder)
        m_folder.emplace();
    if (!m_folder->isValid())
        throw FileError(path, {}, "its temporary copy cannot be written: " + m_folder->errorString().toStdString(),
                        "Point TMPDIR at a folder with free space.");
    std::string origin = path == "-" ? "standard input" : inUsersTerms(path);
    return m_origins
        .emplace_back(fmt::format("{}/{}.input", m_folder->path().toStdString(), m_origins.size()), std::move(origin))
        .first;
}

std::vector<std::filesystem::path> StagedInputs::stage(const std::filesystem::path &path, const Job &job)
{
    std::filesystem::path file = path;
    if (isPipedInput(path)) {
        file = placeFor(path);
        savePipedInput(path, file, job);
    }
    return needsUnpacking(file) ? unpack(file, job) : std::vector{file};
}

std::vector<std::filesystem::path> StagedInputs::unpack(const std::filesystem::path &path, const Job &job)
{
    const std::filesystem::path place = placeFor(path);
    if (std::string warning = unpackArchive(path, place, job); !warning.empty())
        m_warnings.push_back(std::move(warning));
    if (needsUnpacking(place))
        throw FileError(path, {}, "this is compressed twice", "Unpack it once and open the result.");
    if (!std::filesystem::is_directory(place))
        return {place};
    std::multimap<Signature, std::filesystem::path> found;
    findTraces(place, found, m_warnings, job);
    if (found.empty())
        throw FileError(path, {}, "this archive holds no trace or profile of a known format",
                        "If it holds another archive, unpack it and open that.");
    return distinctTraces(found);
}

std::string StagedInputs::inUsersTerms(std::string message) const
{
    for (const auto &[place, origin] : m_origins) {
        for (std::size_t at = 0; (at = message.find(place, at)) != std::string::npos; at += origin.size())
            message.replace(at, place.size(), origin);
    }
    return message;
}

} // namespace

bool needsStaging(const std::filesystem::path &path)
{
    return isPipedInput(path) || needsUnpacking(path);
}

std::shared_ptr<const Trace> loadStaged(const std::vector<std::filesystem::path> &paths, LoadOptions options,
                                        const Job &job)
{
    const auto staged = std::make_shared<StagedInputs>();
    options.cacheDir.clear();
    options.onPartial = {};
    Trace trace;
    std::vector<Time> shifts;
    try {
        std::vector<std::filesystem::path> inputs;
        for (const std::filesystem::path &path : paths) {
            shifts.push_back(shiftOf(path, options));
            for (const std::filesystem::path &input : staged->stage(path, job))
                options.shifts.emplace_back(inputs.emplace_back(input),
                                            shifts.back()
                                                + (input == path || staged->inUsersTerms(input) == path
                                                       ? 0
                                                       : shiftOf(staged->inUsersTerms(input), options)));
        }
        trace = *loadTrace(inputs, options, job);
    } catch (const UsageError &error) {
        throw UsageError(staged->inUsersTerms(error.what()));
    } catch (const Error &error) {
        throw Error(staged->inUsersTerms(error.what()));
    }
    trace.paths = paths;
    trace.shifts = std::move(shifts);
    trace.warnings.insert(trace.warnings.begin(), staged->warnings().begin(), staged->warnings().end());
    for (std::string &warning : trace.warnings)
        warning = staged->inUsersTerms(warning);
    // An instruction trace is read again for some tables.
    const std::shared_ptr<StagedInputs> kept = trace.records ? staged : nullptr;
    return {new Trace(std::move(trace)), [kept](const Trace *done) { delete done; }};
}

} // namespace corelane
