#include "core/formats/drmemtrace/recordfiles.h"

#include "core/formats/drmemtrace/lastinstruction.h"

namespace corelane::drmemtrace {
namespace {

/// What reading an input again needs of its index.
struct RecordFile {
    std::filesystem::path path;
    Layout layout;
    /// For each chunk, how many sound records it has.
    std::vector<std::int64_t> records;
    bool isDamaged = false;
    bool hasMaybeFetched = false;
};

class RecordFileStream final : public RecordStream {
public:
    RecordFileStream(std::shared_ptr<const RecordFile> file, std::size_t chunk)
        : m_file(std::move(file)), m_nextChunk(chunk)
    {
    }

    std::size_t read(std::span<Record> batch) override
    {
        std::size_t filled = 0;
        while (filled < batch.size() && (m_left > 0 || openNextChunk())) {
            const std::size_t wanted = std::min(batch.size() - filled, std::size_t(m_left));
            const std::size_t count = m_reader->read(batch.subspan(filled, wanted));
            if (count == 0)
                endEarly();
            filled += count;
            m_left -= std::int64_t(count);
            if (m_left == 0) {
                m_reader.reset();
                checkUnchanged(m_file->path, m_file->layout);
            }
        }
        if (m_file->hasMaybeFetched)
            resolveMaybeFetched(batch.first(filled));
        return filled;
    }

private:
    bool openNextChunk()
    {
        for (; m_left == 0 && m_nextChunk < m_file->records.size(); ++m_nextChunk)
            m_left = m_file->records[m_nextChunk];
        if (m_left == 0)
            return false;
        checkUnchanged(m_file->path, m_file->layout);
        m_reader.emplace(m_file->path, m_file->layout, m_nextChunk - 1);
        return true;
    }

    /// How much an inflater delivers just before corrupt data can depend on the size of the batches.
    void endEarly()
    {
        checkUnchanged(m_file->path, m_file->layout);
        if (!m_file->isDamaged)
            throw FileError(m_file->path, {}, "the file has fewer records than its index says",
                            "Open the trace again with --no-cache.");
        m_left = 0;
        m_nextChunk = m_file->records.size();
    }

    void resolveMaybeFetched(std::span<Record> records)
    {
        for (Record &record : records) {
            if (record.type == RecordType::MaybeFetched)
                record.type = m_last.resolve(record);
            m_last.pass(record, [](std::uint64_t /*pc*/) {});
        }
    }

    std::shared_ptr<const RecordFile> m_file;
    std::size_t m_nextChunk;
    std::optional<ChunkReader> m_reader;
    std::int64_t m_left = 0;
    LastInstruction m_last;
};

class RecordFiles final : public RecordSource {
public:
    RecordFiles(const std::vector<Input> &inputs, std::vector<std::vector<RecordExtent>> extents)
        : m_extents(std::move(extents))
    {
        for (const Input &input : inputs) {
            const auto &[layout, digest] = *input.index;
            RecordFile file{input.path, layout, std::vector<std::int64_t>(layout.chunks.size()), !digest.damage.empty(),
                            digest.counts.maybeFetched > 0};
            for (const Piece &piece : digest.pieces)
                file.records[piece.chunk] += piece.records;
            m_files.push_back(std::make_shared<const RecordFile>(std::move(file)));
            m_inputs.push_back(
                {input.path, input.workload, layout.version, input.fileType(), std::uint32_t(layout.chunks.size())});
        }
    }

    [[nodiscard]] std::span<const RecordInput> inputs() const override { return m_inputs; }

    [[nodiscard]] std::span<const RecordExtent> extentsOf(ThreadIndex thread) const override
    {
        return m_extents.at(thread);
    }

    [[nodiscard]] std::unique_ptr<RecordStream> open(std::uint32_t input, std::uint32_t chunk) const override
    {
        return std::make_unique<RecordFileStream>(m_files.at(input), chunk);
    }

private:
    std::vector<RecordInput> m_inputs;
    std::vector<std::shared_ptr<const RecordFile>> m_files;
    std::vector<std::vector<RecordExtent>> m_extents;
};

} // namespace

std::shared_ptr<const RecordSource> recordSourceOf(const std::vector<Input> &inputs,
                                                   std::vector<std::vector<RecordExtent>> extents)
{
    return std::make_shared<const RecordFiles>(inputs, std::move(extents));
}

} // namespace corelane::drmemtrace
