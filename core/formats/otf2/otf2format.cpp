#include "core/formats/otf/definitions.h"
#include "core/formats/otf2/catalogue.h"
#include "core/import/format.h"
#include "core/io/archive.h"
#include "core/io/temporaryfolder.h"

#include <fmt/format.h>

#include <atomic>

namespace corelane::otf2 {

CORELANE_FIELDS(LocationRequest, id, hasDefinitions, eventLimit)

namespace {

namespace fs = std::filesystem;

constexpr std::string_view copyAgain = "Copy the whole archive again from where it was recorded.";
constexpr Damage unreadableLocation{"this location's files are damaged, so its later events are missing", copyAgain,
                                    "damaged_location"};
constexpr Damage cutLocalDefinitions{
    "the local definitions are truncated, so the location's names and times may be wrong", copyAgain,
    "truncated_definitions"};
constexpr Damage missingClock{
    "the archive gives no clock rate, so ticks are shown as nanoseconds", {}, "clock_in_counts"};

/// The library searches its list of selected locations for each one.
constexpr std::size_t locationsOfAChild = 4096;
/// Each child that fails costs another reading of the definitions, and one that hangs costs seconds.
constexpr int mostFailedChildren = 100;
constexpr int mostHungChildren = 3;

/// BASE.otf2, BASE.def and the folder BASE.
struct Archive {
    fs::path anchor;

    [[nodiscard]] fs::path definitions() const { return fs::path(anchor).replace_extension(".def"); }
    [[nodiscard]] fs::path folder() const { return fs::path(anchor).replace_extension(); }
    [[nodiscard]] fs::path local(std::uint64_t location, std::string_view kind) const
    {
        return folder() / fmt::format("{}.{}", location, kind);
    }
};

void sendRequestedEvents(std::string_view request, const SendMessage &send)
{
    std::string anchor;
    std::vector<LocationRequest> locations;
    unpackOrThrow(request, anchor, locations);
    sendEvents(anchor, locations, send);
}

const Registered<IsolatedTask> eventsTask({"OTF2 events", sendRequestedEvents});
const Registered<IsolatedTask> definitionsTask(
    {"OTF2 definitions", [](std::string_view anchor, const SendMessage &send) { sendDefinitions(anchor, send); }});

/// Unset unless it is a regular file.
std::optional<std::uint64_t> sizeOf(const fs::path &file)
{
    std::error_code failure;
    const std::uintmax_t size = fs::file_size(file, failure);
    return failure ? std::nullopt : std::optional<std::uint64_t>(size);
}

/// The library reads past the end of a cut file, into memory that it never filled, and may then report success.
bool hasEndMark(const fs::path &file, std::uint64_t size)
{
    return size >= 2 && readPrefix(*openFile(file, size - 2), 2) == "\x02\x01";
}

Catalogue readCatalogue(const Archive &archive, const Job &job)
{
    if (archive.anchor.extension() != ".otf2")
        throw FileError(archive.anchor, {},
                        "this is the anchor file of an OTF2 archive, but its name does not end in .otf2",
                        "Name it BASE.otf2, beside BASE.def and the folder BASE.");
    const std::optional<std::uint64_t> size = sizeOf(archive.definitions());
    if (!size || !hasEndMark(archive.definitions(), *size))
        throw FileError(archive.definitions(), size,
                        size ? "the archive's definitions are truncated" : "the archive's definitions are missing",
                        copyAgain);
    Catalogue catalogue;
    std::uint64_t count = 0;
    const auto define = [&](std::string_view message) {
        if (++count > *size)
            throw FileError(archive.definitions(), {}, "the definitions are damaged", copyAgain);
        catalogue.define(Received(message));
    };
    if (const auto failure = runInChild("OTF2 definitions", fs::absolute(archive.anchor).native(), define, *size, job))
        throw FileError(count == 0 ? archive.anchor : archive.definitions(), {},
                        "the OTF2 archive cannot be read: " + failure->cause, copyAgain);
    return catalogue;
}

/// The locations that have an events file.
struct Plan {
    std::vector<LocationRequest> requests;
    std::vector<ThreadIndex> threads;
    std::vector<bool> isCut;
    /// The global definitions, and the largest local ones.
    std::uint64_t definitionBytes = 0;
};

Plan planReading(const Archive &archive, otf::Contents &contents, const Job &job)
{
    Plan plan;
    std::uint64_t largestLocal = 0;
    for (ThreadIndex thread = 0; thread < contents.threads.size(); ++thread) {
        job.checkStop();
        const auto location = std::uint64_t(contents.threads[thread].tid);
        const fs::path &events = contents.logs[thread].file = archive.local(location, "evt");
        const std::optional<std::uint64_t> size = sizeOf(events);
        if (!size) {
            contents.damage.note(otf::missingEvents, events);
            continue;
        }
        const fs::path definitions = archive.local(location, "def");
        const std::optional<std::uint64_t> definitionBytes = sizeOf(definitions);
        const bool hasDefinitions = definitionBytes && hasEndMark(definitions, *definitionBytes);
        if (definitionBytes && !hasDefinitions)
            contents.damage.note(cutLocalDefinitions, definitions, definitionBytes);
        largestLocal = std::max(largestLocal, definitionBytes.value_or(0));
        plan.requests.push_back({location, hasDefinitions, *size + 1});
        plan.threads.push_back(thread);
        plan.isCut.push_back(!hasEndMark(events, *size));
        if (plan.isCut.back())
            contents.damage.note(otf::truncatedFile, events, size);
    }
    plan.definitionBytes = sizeOf(archive.definitions()).value_or(0) + largestLocal;
    return plan;
}

/// Links to the archive's files, with a copy of each cut one that goes on in zeros, at which the library stops.
Archive padArchive(const Archive &archive, const Plan &plan, std::uint64_t chunkBytes, const TemporaryFolder &folder)
try {
    if (!folder.isValid())
        throw fs::filesystem_error({}, std::make_error_code(std::errc::permission_denied));
    Archive padded{fs::path(folder.path().toStdString()) / "padded.otf2"};
    fs::create_directory(padded.folder());
    fs::create_symlink(fs::absolute(archive.anchor), padded.anchor);
    fs::create_symlink(fs::absolute(archive.definitions()), padded.definitions());
    for (std::size_t index = 0; index < plan.requests.size(); ++index) {
        const std::uint64_t location = plan.requests[index].id;
        fs::create_symlink(fs::absolute(archive.local(location, "def")), padded.local(location, "def"));
        const fs::path events = padded.local(location, "evt");
        if (!plan.isCut[index]) {
            fs::create_symlink(fs::absolute(archive.local(location, "evt")), events);
            continue;
        }
        fs::copy_file(archive.local(location, "evt"), events);
        fs::permissions(events, fs::perms::owner_write, fs::perm_options::add);
        fs::resize_file(events, fs::file_size(events) + 2 * chunkBytes);
    }
    return padded;
} catch (const fs::filesystem_error &failure) {
    throw FileError(archive.anchor, {},
                    "a temporary copy of its truncated files cannot be made: " + failure.code().message(),
                    "Point TMPDIR at a folder with free space.");
}

struct LocationReader {
    const fs::path &anchor;
    const Catalogue &catalogue;
    const Plan &plan;
    std::vector<otf::ThreadLog> &logs;
    std::atomic<std::size_t> finished = 0;
    std::atomic<int> failedChildren = 0;
    std::atomic<int> hungChildren = 0;

    /// Reads the requests from `next` to `end` in children, with a new one after each that fails.
    void read(std::size_t next, std::size_t end, DamageLog &damage, const Job &job)
    {
        // An event of a cut file waits for the next, since the last one read may be partly made of the padding.
        std::string held;
        const auto endLocation = [&](bool isWhole) {
            if (!isWhole && !plan.isCut[next])
                damage.note(unreadableLocation, logs[plan.threads[next]].file);
            held.clear();
            ++next;
            job.report("Reading events", ++finished, plan.requests.size());
        };
        const auto apply = [&](const Received &event) {
            otf::ThreadLog &log = logs[plan.threads[next]];
            if (!catalogue.apply(event, plan.requests[next].id, log))
                damage.note(otf::timeOutOfRange, log.file);
        };
        const auto consume = [&](std::string_view message) {
            const Received received(message);
            if (next == end)
                return;
            if (received.record.kind == Kind::LocationEnd)
                endLocation(received.record.values[0] != 0);
            else if (!plan.isCut[next])
                apply(received);
            else if (const std::string earlier = std::exchange(held, message); !earlier.empty())
                apply(Received(earlier));
        };
        while (next < end) {
            const auto requests = std::span(plan.requests).subspan(next, std::min(end - next, locationsOfAChild));
            const std::string request =
                pack(fs::absolute(anchor).native(), std::vector(requests.begin(), requests.end()));
            const std::optional<ChildFailure> failure =
                runInChild("OTF2 events", request, consume, plan.definitionBytes, job);
            if (!failure || next == end)
                continue;
            if (++failedChildren > mostFailedChildren || (failure->hung && ++hungChildren > mostHungChildren))
                throw FileError(logs[plan.threads[next]].file, {},
                                "too many of the archive's locations are damaged, and on this one " + failure->cause,
                                copyAgain);
            endLocation(false);
        }
    }
};

Trace readOtf2(const std::vector<fs::path> &paths, const LoadOptions & /*options*/, const Job &job)
{
    Archive archive{paths.front()};
    const Catalogue catalogue = readCatalogue(archive, job);
    otf::Contents contents = catalogue.contents(archive.definitions());
    otf::checkThreadCount(contents.threads.size(), archive.definitions());
    if (!catalogue.hasClock())
        contents.damage.note(missingClock, archive.definitions());

    const Plan plan = planReading(archive, contents, job);
    std::optional<TemporaryFolder> folder;
    if (std::ranges::count(plan.isCut, true) > 0)
        archive = padArchive(archive, plan, catalogue.eventChunkBytes(), folder.emplace());

    const std::size_t count = plan.requests.size();
    std::vector<DamageLog> damage(std::min<std::size_t>(count, job.workerCount()));
    LocationReader reader{archive.anchor, catalogue, plan, contents.logs};
    parallelFor(job, damage.size(), [&](const Task &task) {
        reader.read(count * task.index / damage.size(), count * (task.index + 1) / damage.size(), damage[task.index],
                    task.job);
    });
    for (const DamageLog &part : damage)
        contents.damage.add(part);
    return otf::assemble(paths.front(), std::move(contents), job);
}

std::vector<fs::path> otf2Files(const fs::path &anchor)
{
    const Archive archive{anchor};
    std::vector<fs::path> files{anchor};
    if (sizeOf(archive.definitions()))
        files.push_back(archive.definitions());
    std::error_code failure;
    for (fs::directory_iterator entry(archive.folder(), failure); !failure && entry != end(entry);
         entry.increment(failure)) {
        if (sizeOf(entry->path()))
            files.push_back(entry->path());
    }
    std::ranges::sort(files);
    return files;
}

const Registered<Format> otf2Format({
    .name = "otf2",
    // The second byte gives the byte order.
    .recognises = [](const Probe &probe) { return probe.head.starts_with('\x03') && probe.head.find("OTF2") == 2; },
    .read = readOtf2,
    .sourceFiles = otf2Files,
});

} // namespace
} // namespace corelane::otf2
