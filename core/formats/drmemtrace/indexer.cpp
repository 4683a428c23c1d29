#include "core/formats/drmemtrace/indexer.h"

#include "core/formats/drmemtrace/indexentry.h"
#include "core/formats/drmemtrace/scanner.h"
#include "core/formats/drmemtrace/workload.h"
#include "core/io/cache.h"

#include <atomic>
#include <chrono>
#include <mutex>

namespace corelane::drmemtrace {
namespace {

using Clock = std::chrono::steady_clock;

/// An input that is being scanned. Its chunks end in any order, and are joined in theirs as soon as they can be.
class OpenInput {
public:
    OpenInput(std::size_t file, Layout layout) : m_file(file), m_layout(std::move(layout)) {}

    [[nodiscard]] std::size_t file() const { return m_file; }
    [[nodiscard]] const Layout &layout() const { return m_layout; }
    /// The chunks that are left can no longer matter.
    [[nodiscard]] bool isOver() const { return m_isOver; }
    [[nodiscard]] bool needsOneChunk() const { return m_needsOneChunk; }

    /// Returns true to the caller that brings the last chunk.
    bool add(const std::filesystem::path &path, std::uint32_t chunk, ChunkScan scan)
    {
        const std::lock_guard lock(m_mutex);
        m_waiting.emplace(chunk, std::move(scan));
        for (; !m_waiting.empty() && m_waiting.begin()->first == m_joined; ++m_joined) {
            if (!m_isOver)
                join(std::move(m_waiting.begin()->second));
            m_waiting.erase(m_waiting.begin());
            checkEventLimit(path, m_digest);
        }
        return m_joined == m_layout.chunks.size();
    }

    [[nodiscard]] IndexEntry take()
    {
        if (m_digest.damage.empty() && m_lastType != RecordType::Footer)
            m_digest.damage = "the file is truncated: it does not end in a footer";
        m_digest.events.shrink_to_fit();
        return {{m_layout, std::move(m_digest)}, std::exchange(m_pcs, {}).lines()};
    }

private:
    void join(ChunkScan scan)
    {
        const Digest &next = scan.digest;
        m_digest.pieces.insert(m_digest.pieces.end(), next.pieces.begin(), next.pieces.end());
        if (m_digest.events.empty())
            m_digest.events = std::move(scan.digest.events);
        else
            m_digest.events.insert(m_digest.events.end(), next.events.begin(), next.events.end());
        m_digest.counts.add(next.counts);
        if (!m_digest.fileType)
            m_digest.fileType = next.fileType;
        if (!m_digest.pageSize)
            m_digest.pageSize = next.pageSize;
        m_digest.damage = next.damage;
        m_pcs.insert(scan.pcs);
        m_lastType = scan.lastType.value_or(m_lastType);
        m_needsOneChunk = scan.needsChunkBefore;
        m_isOver = m_needsOneChunk || !next.damage.empty();
    }

    std::size_t m_file;
    Layout m_layout;
    std::mutex m_mutex;
    std::map<std::uint32_t, ChunkScan> m_waiting;
    std::uint32_t m_joined = 0;
    Digest m_digest;
    PcSet m_pcs;
    RecordType m_lastType = RecordType::Header;
    bool m_needsOneChunk = false;
    std::atomic<bool> m_isOver = false;
};

class Indexer {
public:
    Indexer(std::vector<Input> files, const std::filesystem::path &cacheDir,
            const std::function<void(const IndexedInputs &)> &onPartial)
        : m_files(std::move(files)), m_unreadable(m_files.size()), m_cache(cacheDir), m_onPartial(onPartial)
    {
    }

    IndexedInputs run(const Job &job)
    {
        std::vector<std::unique_ptr<OpenInput>> open(m_files.size());
        parallelFor(job, m_files.size(), [&](const Task &task) {
            open[task.index] = lookAt(task.index);
            job.report("Finding inputs", task.index, m_files.size());
        });
        std::erase(open, nullptr);
        putInScanOrder(open, job.workerCount());

        std::vector<std::pair<OpenInput *, std::uint32_t>> chunks;
        for (const auto &input : open) {
            m_totalBytes += input->layout().stamp.bytes;
            for (std::uint32_t chunk = 0; chunk < input->layout().chunks.size(); ++chunk)
                chunks.emplace_back(input.get(), chunk);
        }
        std::vector<Scanner> scanners(std::min<std::size_t>(job.workerCount(), chunks.size()));
        parallelFor(job, chunks.size(), [&](const Task &task) {
            scanChunk(*chunks[task.index].first, chunks[task.index].second, scanners[task.worker], task.job);
            if (task.index + scanners.size() < chunks.size())
                offerPartial();
        });
        m_cache.trim();
        return snapshot();
    }

private:
    /// Null unless the file needs a scan.
    std::unique_ptr<OpenInput> lookAt(std::size_t file)
    {
        const std::filesystem::path &path = m_files[file].path;
        if (std::optional<IndexEntry> entry = readIndexEntry(m_cache, path)) {
            ++m_cached;
            publish(file, std::move(*entry));
            return nullptr;
        }
        constexpr std::string_view leftOut = "It is left out; convert the raw trace again to get it back.";
        std::string problem = fileMessage(path, 0, "the file is damaged: it does not begin with a header", leftOut);
        try {
            if (std::optional<Layout> layout = layoutOf(path))
                return std::make_unique<OpenInput>(file, std::move(*layout));
        } catch (const DamagedStream &damage) {
            problem = fileMessage(path, 0, damage.what(), leftOut);
        } catch (const FileError &error) {
            problem = error.what();
        }
        if (isNamedLikeInput(path))
            m_unreadable[file] = std::move(problem);
        return nullptr;
    }

    /// Largest first, so that no worker is left alone at the end; but a viewer first gets a few quick ones to show.
    void putInScanOrder(std::vector<std::unique_ptr<OpenInput>> &open, unsigned workers) const
    {
        std::ranges::stable_sort(open, std::greater(), [](const auto &input) { return input->layout().stamp.bytes; });
        if (m_onPartial)
            std::ranges::rotate(open, open.end() - std::ptrdiff_t(std::min<std::size_t>(workers, open.size() / 4)));
    }

    void scanChunk(OpenInput &input, std::uint32_t chunk, Scanner &scanner, const Job &job)
    {
        const std::filesystem::path &path = m_files[input.file()].path;
        const auto onBatch = [&](std::uint64_t bytes) {
            job.checkStop();
            job.report("Reading", m_doneBytes += bytes, m_totalBytes);
        };
        if (!input.add(path, chunk, input.isOver() ? ChunkScan() : scanner.scan(path, input.layout(), chunk, onBatch)))
            return;
        if (input.needsOneChunk()) {
            Layout joined = input.layout();
            joined.joinChunks();
            m_totalBytes += joined.stamp.bytes;
            OpenInput again(input.file(), std::move(joined));
            scanChunk(again, 0, scanner, job);
            return;
        }
        checkUnchanged(path, input.layout());
        IndexEntry entry = input.take();
        writeIndexEntry(m_cache, path, entry);
        publish(input.file(), std::move(entry));
    }

    void publish(std::size_t file, IndexEntry entry)
    {
        auto index = std::make_shared<const InputIndex>(std::move(entry.index));
        const std::lock_guard lock(m_mutex);
        m_files[file].index = std::move(index);
        m_pcs.insert(entry.pcs);
    }

    IndexedInputs snapshot()
    {
        const std::lock_guard lock(m_mutex);
        IndexedInputs result{.uniqueInstructions = m_pcs.size(), .cached = m_cached, .cacheFailure = m_cache.failure()};
        for (std::size_t file = 0; file < m_files.size(); ++file) {
            if (m_files[file].index)
                result.inputs.push_back(m_files[file]);
            else if (!m_unreadable[file].empty())
                result.unreadable.push_back(m_unreadable[file]);
        }
        return result;
    }

    /// The pause after a call grows with its cost, so that all of them take a small part of one worker's time.
    void offerPartial()
    {
        const std::unique_lock lock(m_partialMutex, std::try_to_lock);
        const Clock::time_point start = Clock::now();
        if (!m_onPartial || !lock || start < m_nextPartial)
            return;
        const IndexedInputs soFar = snapshot();
        if (soFar.inputs.size() == std::exchange(m_inputsOffered, soFar.inputs.size()))
            return;
        m_onPartial(soFar);
        m_nextPartial =
            Clock::now() + std::max<Clock::duration>(std::chrono::milliseconds(500), (Clock::now() - start) * 25);
    }

    /// Guards the indexes in `m_files`, and `m_pcs`.
    std::mutex m_mutex;
    std::vector<Input> m_files;
    PcSet m_pcs;
    std::vector<std::string> m_unreadable;
    Cache m_cache;
    std::atomic<std::size_t> m_cached = 0;
    std::atomic<std::uint64_t> m_doneBytes = 0;
    std::atomic<std::uint64_t> m_totalBytes = 0;

    std::mutex m_partialMutex;
    const std::function<void(const IndexedInputs &)> &m_onPartial;
    Clock::time_point m_nextPartial;
    std::size_t m_inputsOffered = 0;
};

} // namespace

IndexedInputs indexInputs(std::vector<Input> files, const std::filesystem::path &cacheDir,
                          const std::function<void(const IndexedInputs &)> &onPartial, const Job &job)
{
    return Indexer(std::move(files), cacheDir, onPartial).run(job);
}

} // namespace corelane::drmemtrace
