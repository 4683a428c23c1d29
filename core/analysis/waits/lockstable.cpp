#include "core/analysis/waits/locks.h"
#include "core/query/tablekind.h"

#include <fmt/format.h>

namespace corelane {
namespace {

Table locksTable(const Query &query, const Job &job)
{
    const QueryWaits waits(query);
    Table table =
        TableBuilder<LockTotals>()
            .column({.name = "name", .title = "Lock", .unit = Unit::Text, .isKey = true},
                    [](const LockTotals &lock) { return lock.object.name; })
            .column({.name = "wait_ns", .title = "Waited", .unit = Unit::Duration, .hasBar = true},
                    [](const LockTotals &lock) { return lock.waited; })
            .column({"held_ns", "Held", Unit::Duration}, [](const LockTotals &lock) { return lock.held; })
            .column({"acquisitions", "Acquisitions"}, [](const LockTotals &lock) { return lock.acquisitions; })
            .column({"contended", "Contended"}, [](const LockTotals &lock) { return lock.contended; })
            .column({"holder", "Holder", Unit::Text}, [](const LockTotals &lock) { return lock.holder.function; })
            .column({"file", "File", Unit::Text}, [](const LockTotals &lock) { return lock.holder.file; })
            .column({"line", "Line", Unit::Id},
                    [](const LockTotals &lock) {
                        return lock.holder.line == 0 ? Cell() : Cell(std::int64_t(lock.holder.line));
                    })
            .column({"address", "Address", Unit::Text},
                    [](const LockTotals &lock) {
                        return lock.object.address == 0 ? Cell() : Cell(fmt::format("{:#x}", lock.object.address));
                    })
            .evidence([](const LockTotals &lock) {
                const SourceLine place{lock.holder.file, lock.holder.line};
                return lock.contended == 0
                    ? Evidence{.name = lock.holder.function, .place = place, .lock = lock.object.name}
                    : Evidence{lock.longest.span, {lock.longest.thread}, lock.holder.function, place, lock.object.name};
            })
            .build(locksOf(query, waits, job));
    table.notes = waitNotes(query, waits.all());
    return table;
}

const Registered<TableKind> locksKind({
    .name = "locks",
    .title = "Locks",
    .rowIs = "a lock",
    .order = 47,
    .whyUnavailable = whyNoWaitLog,
    .make = locksTable,
    .mayBeEmpty = true,
    .comparedColumns = {"name", "wait_ns", "held_ns", "contended"},
    .group = TableGroup::Waits,
});

} // namespace
} // namespace corelane
