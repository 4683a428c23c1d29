#include "core/formats/memprof/portable.h"

#include "core/formats/memprof/meminfo.h"

#include <fmt/format.h>

namespace corelane::memprof {
namespace {

constexpr std::size_t numberBytes = 8;

void writeNumber(std::uint64_t number, std::string &out, std::size_t bytes = numberBytes)
{
    for (std::size_t byte = 0; byte < bytes; ++byte)
        out += char(number >> (8 * byte));
}

/// Grows with what is really there, whatever the count says.
template<class ReadItem>
auto readList(Cursor &in, ReadItem readItem)
{
    std::vector<decltype(readItem())> items;
    for (auto count = in.readCount<std::uint64_t>(numberBytes); count > 0; --count)
        items.push_back(readItem());
    return items;
}

void writeFrames(const std::vector<HeapFrame> &frames, std::string &out)
{
    writeNumber(frames.size(), out);
    for (const HeapFrame &frame : frames) {
        writeNumber(frame.guid, out);
        writeNumber(frame.lineOffset, out, sizeof frame.lineOffset);
        writeNumber(frame.column, out, sizeof frame.column);
        writeNumber(frame.isInline, out, 1);
    }
}

std::vector<HeapFrame> readFrames(Cursor &in)
{
    return readList(in, [&] {
        return HeapFrame{in.read<std::uint64_t>(), in.read<std::uint32_t>(), in.read<std::uint32_t>(),
                         in.read<std::uint8_t>() != 0};
    });
}

} // namespace

void writeSchema(const HeapSchema &schema, std::string &out)
{
    writeNumber(schema.size(), out);
    for (const HeapField field : schema)
        writeNumber(std::uint64_t(field), out);
}

HeapSchema readSchema(Cursor &in)
{
    if (const auto count = Cursor(in).read<std::uint64_t>(); count > heapFieldCount)
        throw Error(fmt::format("a schema has {} tags, but only {} exist", count, heapFieldCount));
    return readList(in, [&] {
        const auto tag = in.read<std::uint64_t>();
        if (tag < 1 || tag > heapFieldCount)
            throw Error(fmt::format("a schema has the unknown tag {}", tag));
        return HeapField(tag);
    });
}

void writeBlock(const MemInfoBlock &block, const HeapSchema &schema, std::string &out)
{
    for (const HeapField field : schema) {
        if (field != HeapField::AccessHistogram) {
            writeNumber(block[field], out, infoOf(field).bytes);
            continue;
        }
        writeNumber(block.histogram.size(), out);
        for (const std::uint64_t bucket : block.histogram)
            writeNumber(bucket, out);
    }
}

MemInfoBlock readBlock(Cursor &in, const HeapSchema &schema)
{
    MemInfoBlock block;
    for (const HeapField field : schema) {
        if (field == HeapField::AccessHistogram)
            block.histogram = readList(in, [&] { return in.read<std::uint64_t>(); });
        else
            block[field] = readField(in, field);
    }
    return block;
}

void writeRecord(const PortableRecord &record, const HeapSchema &schema, std::string &out)
{
    writeNumber(record.allocationSites.size(), out);
    for (const HeapContext &site : record.allocationSites) {
        writeFrames(site.frames, out);
        writeBlock(site.info, schema, out);
    }
    writeNumber(record.callSites.size(), out);
    for (const std::vector<HeapFrame> &site : record.callSites)
        writeFrames(site, out);
}

PortableRecord readRecord(Cursor &in, const HeapSchema &schema)
{
    return {readList(in,
                     [&] {
                         return HeapContext{readFrames(in), readBlock(in, schema)};
                     }),
            readList(in, [&] { return readFrames(in); })};
}

std::string portableForm(const HeapProfile &heap)
{
    std::string out;
    writeSchema(heap.schema, out);
    writeNumber(heap.contexts.size(), out);
    writeNumber(heap.records.size(), out);
    for (const HeapRecord &record : heap.records) {
        PortableRecord whole{.callSites = record.callSites};
        for (const std::uint32_t context : record.allocationSites)
            whole.allocationSites.push_back(heap.contexts[context]);
        writeNumber(record.guid, out);
        writeRecord(whole, heap.schema, out);
        for (const std::uint32_t context : record.allocationSites)
            writeNumber(context, out, sizeof context);
    }
    return out;
}

HeapProfile fromPortableForm(std::string_view bytes)
{
    Cursor in(bytes);
    HeapProfile heap{readSchema(in)};
    constexpr std::size_t leastContextBytes = 29;
    heap.contexts.resize(in.readCount<std::uint64_t>(leastContextBytes));
    heap.records = readList(in, [&] {
        HeapRecord record{in.read<std::uint64_t>()};
        PortableRecord whole = readRecord(in, heap.schema);
        record.callSites = std::move(whole.callSites);
        for (HeapContext &site : whole.allocationSites) {
            const auto context = in.read<std::uint32_t>();
            if (context >= heap.contexts.size())
                throw Error(fmt::format("there is no context {}", context));
            record.allocationSites.push_back(context);
            heap.contexts[context] = std::move(site);
        }
        return record;
    });
    return heap;
}

} // namespace corelane::memprof
