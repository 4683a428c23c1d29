#include "core/formats/ftrace/tracedat.h"

#include "core/base/text.h"
#include "core/formats/ftrace/record.h"
#include "core/formats/ftrace/tracecmd.h"
#include "core/io/cursor.h"
#include "core/io/decompress.h"
#include "core/io/filestamp.h"
#include "core/io/inflation.h"
#include "core/io/isolated.h"

#include <QTemporaryFile>

#include <cstring>

#include <event-parse.h>

// libtracecmd crashes on some damaged files, so it runs in a child process. That sends each `Event` as its bytes,
// followed by those of its strings.
namespace corelane::ftrace {
namespace {

constexpr std::string_view traceDatMagic = "\x17\x08\x44tracing";

std::array<std::string_view *, 4> stringsOf(Event &event)
{
    return {&event.head.name, &event.source.name, &event.target.name, &event.text};
}

struct EventSender {
    const SendMessage &send;
    std::string message;
    std::string scratch;

    void operator()(Event event)
    {
        static_assert(std::is_trivially_copyable_v<Event>);
        message.assign(reinterpret_cast<const char *>(&event), sizeof(event));
        for (const std::string_view *text : stringsOf(event))
            message.append(*text);
        send(message);
    }
};

Event receivedEvent(std::string_view message)
{
    Cursor cursor(message);
    Event event;
    std::memcpy(&event, cursor.bytes(sizeof(event)).data(), sizeof(event));
    for (std::string_view *text : stringsOf(event))
        *text = cursor.bytes(text->size());
    return event;
}

void sendRecord(tep_handle *layouts, tep_record *record, int cpu, void *context)
{
    EventSender &sender = *static_cast<EventSender *>(context);
    if (record->missed_events != 0)
        sender({.cpu = cpu, .lost = record->missed_events, .kind = Event::Kind::Gap});
    sender(decodeRecord(layouts, *record, cpu, sender.scratch));
}

void sendRecords(std::string_view file, const SendMessage &send)
{
    EventSender sender{send};
    if (!forEachTraceDatRecord(std::string(file).c_str(), sendRecord, &sender))
        throw Error("libtracecmd cannot read it");
}

const Registered<IsolatedTask> traceDatTask({"trace.dat", sendRecords});

[[noreturn]] void failAsDamaged(const std::filesystem::path &file, const std::string &cause)
{
    throw FileError(file, {}, "this trace.dat is damaged or truncated: " + cause, "Copy or record it again.");
}

/// The library needs a file that it can seek in.
void unpackInto(QTemporaryFile &plain, const std::filesystem::path &file, const Job &job)
{
    const std::unique_ptr<ByteStream> content = openDecompressed(file);
    std::vector<char> block(std::size_t(1) << 20);
    bool isWritten = plain.open();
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
}

} // namespace

bool isTraceDat(std::string_view head)
{
    return head.starts_with(traceDatMagic);
}

void readTraceDat(const std::filesystem::path &file, TraceBuilder &builder, const Job &job)
{
    QTemporaryFile unpacked;
    std::filesystem::path plain = file;
    if (!isTraceDat(readPrefix(*openFile(file), traceDatMagic.size()))) {
        unpackInto(unpacked, file, job);
        plain = unpacked.fileName().toStdString();
    }
    // The library reads the headers at once, of which the kernel's symbols are the largest, and then page by page.
    constexpr std::uint64_t largestHeaders = std::uint64_t(64) << 20;
    constexpr std::uint64_t smallestRecord = 12;
    const std::uint64_t size = stampOf(plain).bytes;
    std::uint64_t records = 0;
    const std::optional<ChildFailure> failure = runInChild(
        "trace.dat", std::filesystem::absolute(plain).native(),
        [&](std::string_view message) {
            checkInflation(file, size, ++records * smallestRecord);
            applyEvent(builder, receivedEvent(message));
        },
        std::min(size, largestHeaders), job);
    if (failure)
        failAsDamaged(file, failure->cause);
}

} // namespace corelane::ftrace
