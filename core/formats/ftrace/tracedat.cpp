#include "core/formats/ftrace/tracedat.h"

#include "core/base/text.h"
#include "core/formats/ftrace/record.h"
#include "core/formats/ftrace/tracecmd.h"
#include "core/io/cursor.h"
#include "core/io/decompress.h"
#include "core/io/filestamp.h"
#include "core/io/inflation.h"
#include "core/io/isolated.h"
#include "core/io/temporaryfolder.h"

#include <QFile>

#include <cstring>
#include <set>

#include <event-parse.h>

// libtracecmd crashes on some damaged files, so it runs in a child process. That sends each `KernelEvent` as its bytes,
// followed by those of its strings.
namespace corelane::ftrace {
namespace {

constexpr std::string_view traceDatMagic = "\x17\x08\x44tracing";

/// The first byte of a message.
enum MessageKind : char { EventMessage, ClockMessage, UnameMessage, RepeatMessage };

std::array<std::string_view *, 5> stringsOf(KernelEvent &event)
{
    return {&event.head.name, &event.source.name, &event.target.name, &event.name, &event.text};
}

class EventSender {
public:
    explicit EventSender(const SendMessage &send) : m_send(send) {}

    void describe(const char *clock, const char *uname)
    {
        m_send(m_message.assign(1, ClockMessage).append(clock ? clock : ""));
        m_send(m_message.assign(1, UnameMessage).append(uname ? uname : ""));
    }

    void visit(const void *buffer, tep_handle *layouts, tep_record &record)
    {
        const KernelEvent event = decodeRecord(layouts, record, m_scratch);
        // Several buffers may record the same kind of event, and a switch that came twice would contradict itself.
        const int type = event.kind == KernelEvent::Kind::Switch ? switchType : tep_data_type(layouts, &record);
        const bool mayRepeat =
            event.kind != KernelEvent::Kind::Marker && event.name != "bprint" && event.name != "bputs";
        const bool isRepeat = mayRepeat && m_owners.try_emplace({record.cpu, type}, buffer).first->second != buffer;
        const auto switches = m_owners.find({record.cpu, switchType});
        if (record.missed_events != 0 && (switches == m_owners.end() || switches->second == buffer))
            send({.cpu = record.cpu, .number = record.missed_events, .kind = KernelEvent::Kind::Gap});
        if (isRepeat)
            m_send(m_message.assign(1, RepeatMessage));
        else
            send(event);
    }

private:
    static constexpr int switchType = -1;

    void send(KernelEvent event)
    {
        static_assert(std::is_trivially_copyable_v<KernelEvent>);
        m_message.assign(1, EventMessage).append(reinterpret_cast<const char *>(&event), sizeof(event));
        for (const std::string_view *text : stringsOf(event))
            m_message.append(*text);
        m_send(m_message);
    }

    const SendMessage &m_send;
    std::string m_message;
    ArgumentWriter m_scratch;
    /// By cpu and type of event, the buffer that had it first.
    std::map<std::pair<int, int>, const void *> m_owners;
};

void sendRecords(std::string_view file, const SendMessage &send)
{
    EventSender sender(send);
    TraceDatVisitor visitor{[](const char *clock, const char *uname, void *context) {
                                static_cast<EventSender *>(context)->describe(clock, uname);
                            },
                            [](const void *buffer, tep_handle *layouts, tep_record *record, void *context) {
                                static_cast<EventSender *>(context)->visit(buffer, layouts, *record);
                            },
                            &sender};
    if (!forEachTraceDatRecord(std::string(file).c_str(), &visitor))
        throw Error("libtracecmd cannot read it");
}

const Registered<IsolatedTask> traceDatTask({"trace.dat", sendRecords});

void applyMessage(std::string_view message, Importer &importer, std::set<std::string> &clocks)
{
    Cursor cursor(message);
    const auto kind = cursor.read<char>();
    if (kind == EventMessage) {
        KernelEvent event;
        std::memcpy(&event, cursor.bytes(sizeof(event)).data(), sizeof(event));
        for (std::string_view *text : stringsOf(event))
            *text = cursor.bytes(text->size());
        importer.kernel.apply(event);
    } else if (kind == ClockMessage && cursor.left() > 0) {
        clocks.emplace(cursor.rest());
    } else if (kind == UnameMessage) {
        // "Linux host 6.1.0-9-amd64 x86_64"
        importer.kernel.setKernelRelease(
            QByteArray(cursor.rest().data(), qsizetype(cursor.left())).split(' ').value(2).toStdString());
    } else if (kind == RepeatMessage) {
        importer.diagnostics.count("repeated_in_another_buffer");
    }
}

void applyClocks(const std::set<std::string> &clocks, Importer &importer)
{
    const std::map<std::string, SystemClock> systemClocks{
        {"mono", SystemClock::Monotonic}, {"mono_raw", SystemClock::MonotonicRaw}, {"boot", SystemClock::Boot}};
    for (const std::string &clock : clocks) {
        if (clock == "x86-tsc" || clock == "ppc-tb" || clock == "counter" || clock == "uptime")
            importer.diagnostics.warn(
                {"clock_in_counts", 1},
                "its times are counts of the clock " + clock
                    + " at a rate that it does not give, so what shows as a nanosecond is one count",
                "Shares hold, but for real lengths record with `-C mono` or `--tsc2nsec`.");
        else if (clocks.size() == 1 && systemClocks.contains(clock))
            importer.clocks.push_back({systemClocks.at(clock)});
    }
    if (clocks.size() > 1)
        importer.diagnostics.note({"its buffers use different clocks, so their events do not line up",
                                   "Give each buffer the same `-C`.", "mixed_clocks"});
}

[[noreturn]] void failAsDamaged(const std::filesystem::path &file, const std::string &cause)
{
    throw FileError(file, {}, "this trace.dat is damaged or truncated: " + cause, "Copy or record it again.");
}

/// The library needs a file that it can seek in.
std::filesystem::path unpackInto(const TemporaryFolder &folder, const std::filesystem::path &file, const Job &job)
{
    QFile plain(folder.filePath("trace.dat"));
    const std::unique_ptr<ByteStream> content = openDecompressed(file);
    std::vector<char> block(std::size_t(1) << 20);
    bool isWritten = folder.isValid() && plain.open(QIODevice::WriteOnly);
    try {
        for (qint64 count = 1; isWritten && count > 0;) {
            job.checkStop();
            count = qint64(content->read(block));
            if (content->position() > limits::heldBytes)
                throw FileError(file, {}, "it unpacks to more than " + formatBytes(limits::heldBytes),
                                "Decompress it first.");
            isWritten = plain.write(block.data(), count) == count && plain.flush();
        }
    } catch (const DamagedStream &damage) {
        failAsDamaged(file, damage.what());
    }
    if (!isWritten)
        throw FileError(file, {}, "it cannot be unpacked: " + plain.errorString().toStdString(),
                        "Make room in the temporary folder, or decompress it first.");
    return plain.filesystemFileName();
}

} // namespace

bool isTraceDat(std::string_view head)
{
    return head.starts_with(traceDatMagic);
}

void readTraceDat(const std::filesystem::path &file, Importer &importer, const Job &job)
{
    std::optional<TemporaryFolder> folder;
    const bool isPlain = isTraceDat(readPrefix(*openFile(file), traceDatMagic.size()));
    const std::filesystem::path plain = isPlain ? file : unpackInto(folder.emplace(), file, job);
    // The library reads the headers at once, of which the kernel's symbols are the largest, and then page by page.
    constexpr std::uint64_t largestHeaders = std::uint64_t(64) << 20;
    constexpr std::uint64_t smallestRecord = 12;
    const std::uint64_t size = stampOf(plain).bytes;
    std::uint64_t records = 0;
    std::set<std::string> clocks;
    const std::optional<ChildFailure> failure = runInChild(
        "trace.dat", std::filesystem::absolute(plain).native(),
        [&](std::string_view message) {
            checkInflation(file, size, ++records * smallestRecord);
            applyMessage(message, importer, clocks);
        },
        std::min(size, largestHeaders), job);
    if (failure)
        failAsDamaged(file, failure->cause);
    applyClocks(clocks, importer);
}

} // namespace corelane::ftrace
