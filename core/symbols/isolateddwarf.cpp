#include "core/symbols/isolateddwarf.h"

#include "core/base/error.h"
#include "core/io/archive.h"
#include "core/io/isolated.h"

#include <unordered_map>

namespace corelane {

CORELANE_FIELDS(SourceFunction, name, linkageName, declarationLine)

namespace {

/// A message's first byte. Functions and files are numbered in the order in which they come, before their first use.
enum class DwarfMessage : char { Progress, Function, File, Frames };

struct NumberedFrame {
    std::uint32_t function = 0;
    std::uint32_t file = 0;
    std::uint32_t line = 0;
    std::uint32_t column = 0;
};

CORELANE_FIELDS(NumberedFrame, function, file, line, column)

/// One `Frames` message for each address.
void sendFrames(const std::vector<SourceFrames> &found, const SendMessage &send)
{
    using Numbers = std::unordered_map<const void *, std::uint32_t>;
    const auto numberOf = [&](const auto &shared, DwarfMessage kind, Numbers &numbers) {
        const auto [entry, isNew] = numbers.try_emplace(shared.get(), std::uint32_t(numbers.size()));
        if (isNew)
            send(pack(kind, *shared));
        return entry->second;
    };
    Numbers functions;
    Numbers files;
    std::vector<NumberedFrame> numbered;
    for (const SourceFrames &frames : found) {
        numbered.clear();
        for (const SourceFrame &frame : frames)
            numbered.push_back({numberOf(frame.function, DwarfMessage::Function, functions),
                                numberOf(frame.file, DwarfMessage::File, files), frame.line, frame.column});
        send(pack(DwarfMessage::Frames, numbered));
    }
}

void findFrames(std::string_view request, const SendMessage &send)
{
    std::string path;
    std::vector<std::uint64_t> addresses;
    unpackOrThrow(request, path, addresses);
    const std::unique_ptr<ElfFile> mapped = ElfFile::open(path, ElfFile::Access::Mapped);
    if (!mapped)
        throw Error("the file changed while it was being read");
    const auto sendProgress = [&](std::string_view /*activity*/, double fraction) {
        send(pack(DwarfMessage::Progress, fraction));
    };
    sendFrames(dwarfFrames(*mapped, addresses, {.workers = 1, .onProgress = sendProgress}), send);
}

const Registered<IsolatedTask> dwarfTask({"dwarf", findFrames});

template<class Value>
Value contentOfMessage(std::string_view message)
{
    Value value{};
    if (!unpack(message.substr(1), value))
        throw Error("the library that reads it gave a garbled answer");
    return value;
}

struct FrameReceiver {
    const Job &job;
    std::vector<std::shared_ptr<const SourceFunction>> functions;
    std::vector<std::shared_ptr<const std::string>> files;
    std::vector<SourceFrames> found;

    void operator()(std::string_view message)
    {
        switch (DwarfMessage(message.at(0))) {
        case DwarfMessage::Progress:
            if (job.onProgress)
                job.onProgress("Reading symbols", contentOfMessage<double>(message));
            break;
        case DwarfMessage::Function:
            functions.push_back(std::make_shared<const SourceFunction>(contentOfMessage<SourceFunction>(message)));
            break;
        case DwarfMessage::File:
            files.push_back(std::make_shared<const std::string>(contentOfMessage<std::string>(message)));
            break;
        case DwarfMessage::Frames:
            SourceFrames &frames = found.emplace_back();
            for (const NumberedFrame &frame : contentOfMessage<std::vector<NumberedFrame>>(message))
                frames.push_back({functions.at(frame.function), files.at(frame.file), frame.line, frame.column});
            break;
        }
    }
};

} // namespace

std::vector<SourceFrames> isolatedDwarfFrames(const ElfFile &file, std::span<const std::uint64_t> addresses,
                                              const Job &job)
{
    const std::string request =
        pack(std::filesystem::absolute(file.path()).native(), std::vector(addresses.begin(), addresses.end()));
    // Compressed sections unpack to several times the file's size, and so may the units of a split file.
    constexpr std::uint64_t expansion = 4;
    FrameReceiver receiver{job};
    if (const std::optional<ChildFailure> failure =
            runInChild("dwarf", request, std::ref(receiver), file.size() * expansion, job))
        throw Error(failure->cause);
    return std::move(receiver.found);
}

} // namespace corelane
