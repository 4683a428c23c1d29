#include "core/formats/drmemtrace/scanner.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace corelane::drmemtrace {
namespace {

/// Over a batch short of a power of two, so that the list of events is refused before it doubles again.
constexpr std::size_t eventLimit = 33'500'000;
static_assert(eventLimit + batchRecords <= std::bit_ceil(eventLimit));

bool isKept(Marker kind)
{
    switch (kind) {
    case Marker::Timestamp:
    case Marker::Cpu:
    case Marker::FunctionId:
    case Marker::ReturnAddress:
    case Marker::Argument:
    case Marker::ReturnValue:
    case Marker::Window:
    case Marker::ChunkFooter:
    case Marker::Syscall:
    case Marker::MaybeBlocking:
    case Marker::SyscallTraceStart:
    case Marker::SyscallTraceEnd:
    case Marker::SyscallFailed:
    case Marker::DirectSwitch:
    case Marker::CoreWait:
    case Marker::CoreIdle:
    case Marker::ContextSwitchStart:
    case Marker::ContextSwitchEnd:
    case Marker::Unschedule:
    case Marker::Schedule:
    case Marker::Timeout:
    case Marker::HardwareEvent:
    case Marker::HardwareReturn:
        return true;
    default:
        return false;
    }
}

} // namespace

void checkEventLimit(const std::filesystem::path &file, const Digest &digest)
{
    constexpr std::size_t eventsForPiece = 16;
    if (digest.events.size() + digest.pieces.size() * eventsForPiece > eventLimit)
        throw FileError(file, {},
                        fmt::format("its timestamps, system calls and function markers are over the limit of {} for "
                                    "one file",
                                    formatCount(std::int64_t(eventLimit))),
                        "Record a shorter run, or fewer functions.");
}

ChunkScan Scanner::scan(const std::filesystem::path &file, const Layout &layout, std::uint32_t chunk,
                        const std::function<void(std::uint64_t)> &onBatch)
{
    m_batch.resize(batchRecords);
    m_scan = {};
    m_piece = {.chunk = chunk};
    m_pieceStart = m_scanned = 0;
    m_last.reset();

    ChunkReader reader(file, layout, chunk);
    for (std::uint64_t reported = 0; m_scan.digest.damage.empty();) {
        const std::size_t count = reader.read(m_batch);
        if (count == 0) {
            m_scan.digest.damage = reader.damage();
            break;
        }
        const std::size_t sound = scanRecords(std::span(m_batch).first(count));
        if (sound < count)
            m_scan.digest.damage = fmt::format("a record has the unknown type {}", unsigned(m_batch[sound].type));
        else
            m_scan.lastType = RecordType(m_batch[count - 1].type);
        m_scanned += std::int64_t(sound);
        checkEventLimit(file, m_scan.digest);
        const std::uint64_t done = std::max(reader.fileBytesRead(), reported);
        onBatch(done - std::exchange(reported, done));
    }
    closePiece(m_scanned);
    m_scan.pcs = m_pcs.take();
    return std::move(m_scan);
}

std::size_t Scanner::scanRecords(std::span<const Record> records)
{
    const Record *const end = records.data() + records.size();
    m_lastKnownAt = records.data();
    for (const Record *record = records.data(); record != end;) {
        const CommonRun run = countCommonRecords({record, end}, m_pcs, m_vectorCode);
        addSums(run.sums);
        record += run.records;
        if (!run.isBeforeRare)
            continue;
        if (record->type > RecordType::Last)
            return std::size_t(record - records.data());
        addRareRecord(*record, m_scanned + (record - records.data()));
        ++record;
    }
    findLastInstruction(end);
    return records.size();
}

void Scanner::addSums(RecordSums sums)
{
    m_piece.instructions += sums[RecordSums::Instructions];
    m_piece.loads += sums[RecordSums::Loads];
    m_piece.stores += sums[RecordSums::Stores];
    m_scan.digest.counts.prefetches += sums[RecordSums::Prefetches];
    m_scan.digest.counts.nonFetched += sums[RecordSums::NonFetched];
    if (sums.word() != 0)
        noteBody();
}

void Scanner::findLastInstruction(const Record *end)
{
    for (const Record *record = end; record != m_lastKnownAt;) {
        if (LastInstruction::isSetBy(*--record)) {
            m_last = {record->value, record->size};
            break;
        }
    }
    m_lastKnownAt = end;
}

/// One whose pc or type follows from the instruction before.
void Scanner::addInstruction(Record record)
{
    if (!m_last) {
        m_scan.needsChunkBefore = m_piece.chunk > 0;
        m_last.emplace();
    }
    if (record.type == RecordType::MaybeFetched) {
        record.type = m_last->resolve(record);
        addSums(RecordSums::of(record.type));
        if (record.type == RecordType::Instruction)
            m_pcs.add(record.value);
    }
    m_last->pass(record, [this](std::uint64_t pc) {
        addSums(RecordSums::of(RecordType::Instruction));
        m_pcs.add(pc);
    });
}

void Scanner::addMarker(Marker kind, std::uint64_t value)
{
    std::vector<Event> &events = m_scan.digest.events;
    const std::uint64_t place = Event::placeOf(kind, m_piece.instructions);
    if (kind == Marker::CoreIdle || kind == Marker::CoreWait) {
        if (m_piece.events > 0 && events.back().place == place) {
            ++events.back().value;
            return;
        }
        value = 1;
    }
    events.push_back({value, place});
    ++m_piece.events;
}

void Scanner::addRareRecord(const Record &record, std::int64_t ordinal)
{
    OtherCounts &counts = m_scan.digest.counts;
    const std::uint64_t value = record.value;
    switch (record.type) {
    case RecordType::Marker:
        if (isKept(Marker(record.size)))
            addMarker(Marker(record.size), value);
        else if (record.is(Marker::KernelEvent) || record.is(Marker::KernelReturn))
            ++counts.kernelTransfers;
        else if (record.is(Marker::FileType) && !m_scan.digest.fileType)
            m_scan.digest.fileType = value;
        else if (record.is(Marker::PageSize) && !m_scan.digest.pageSize)
            m_scan.digest.pageSize = value;
        break;
    case RecordType::Thread:
        if (m_piece.tid != value) {
            closePiece(ordinal);
            m_piece.tid = value;
        }
        break;
    case RecordType::Process:
        m_piece.pid = m_piece.pid.value_or(value);
        break;
    case RecordType::ThreadExit:
        addMarker(Event::threadExit, value);
        break;
    case RecordType::InstructionFlush:
    case RecordType::DataFlush:
        ++(record.type == RecordType::DataFlush ? counts.dataFlushes : counts.instructionFlushes);
        noteBody();
        break;
    case RecordType::MaybeFetched:
    case RecordType::Bundle:
        counts.maybeFetched += std::int64_t(record.type == RecordType::MaybeFetched);
        if (record.size != 0) {
            findLastInstruction(&record);
            addInstruction(record);
            m_lastKnownAt = &record + 1;
        }
        break;
    default:
        // An access counts even without a size; an instruction without one only gives the pc of a filtered access.
        if (!isInstruction(record.type) && record.type != RecordType::NonFetched)
            addSums(RecordSums::of(record.type));
    }
}

void Scanner::noteBody()
{
    if (!m_piece.leadingEvents)
        m_piece.leadingEvents = m_piece.events;
}

void Scanner::closePiece(std::int64_t ordinal)
{
    m_piece.records = ordinal - std::exchange(m_pieceStart, ordinal);
    if (m_piece.records > 0)
        m_scan.digest.pieces.push_back(m_piece);
    m_piece = {.chunk = m_piece.chunk};
}

} // namespace corelane::drmemtrace
