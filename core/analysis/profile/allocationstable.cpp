#include "core/query/tablekind.h"
#include "core/trace/heapprofile.h"
#include "core/trace/stacktotals.h"

#include <numeric>

namespace corelane {
namespace {

using ContextIndex = std::uint32_t;

CellList contextFrames(const Trace &trace, ContextIndex context)
{
    const std::vector<std::string_view> names = frameNames(*trace.defaultProfile(), context);
    CellList frames;
    for (const HeapFrame &frame : trace.heap->contexts[context].frames) {
        frames.emplace_back(CellObject{{"function", std::string(names[frames.size()])},
                                       {"guid", frame.guid},
                                       {"line_offset", std::int64_t(frame.lineOffset)},
                                       {"column", std::int64_t(frame.column)},
                                       {"inline", frame.isInline}});
    }
    return frames;
}

Unit unitOfHeapField(HeapField field)
{
    switch (field) {
    case HeapField::TotalSize:
    case HeapField::MinSize:
    case HeapField::MaxSize:
        return Unit::Bytes;
    case HeapField::AllocCpuId:
    case HeapField::DeallocCpuId:
    case HeapField::DataTypeId:
        return Unit::Id;
    case HeapField::AccessHistogram:
        return Unit::Text;
    default:
        return Unit::Count;
    }
}

Table allocationsTable(const Query &query, const Job & /*job*/)
{
    const std::shared_ptr<const Trace> trace = query.trace;
    TableBuilder<ContextIndex> builder;
    builder
        .column({.name = "frames", .title = "Allocated in", .unit = Unit::Text, .isKey = true},
                [trace](ContextIndex context) { return contextFrames(*trace, context); })
        .evidence([trace](ContextIndex context) {
            return Evidence{.name = std::string(frameNames(*trace->defaultProfile(), context).at(0))};
        });
    for (const HeapField field : trace->heap->schema) {
        const HeapFieldInfo &info = infoOf(field);
        builder.column({.name = std::string(info.name),
                        .title = std::string(info.title),
                        .unit = unitOfHeapField(field),
                        .hasBar = info.name == query.options.heapMetric},
                       [trace, field](ContextIndex context) -> Cell {
                           const MemInfoBlock &block = trace->heap->contexts[context].info;
                           if (field == HeapField::AccessHistogram)
                               return CellList(block.histogram.begin(), block.histogram.end());
                           return block[field];
                       });
    }
    std::vector<ContextIndex> rows(trace->heap->contexts.size());
    std::iota(rows.begin(), rows.end(), 0);
    return builder.build(std::move(rows));
}

std::string whyNoAllocations(const Query &query)
{
    return query.trace->heap
        ? ""
        : "This input is no MemProf heap profile. A program built with `clang -g -fmemory-profile` writes one.";
}

const Registered<TableKind> allocationsKind({
    .name = "allocations",
    .title = "Allocations",
    .rowIs = "a call stack that allocated memory",
    .order = 58,
    .whyUnavailable = whyNoAllocations,
    .make = allocationsTable,
    .hasTab = false,
    .group = TableGroup::Profile,
});

} // namespace
} // namespace corelane
