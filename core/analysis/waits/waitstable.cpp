#include "core/analysis/waits/waitsites.h"
#include "core/query/tablekind.h"

namespace corelane {
namespace {

Table waitsTable(const Query &query, const Job &job)
{
    const auto waits = std::make_shared<const QueryWaits>(query);
    Table table = TableBuilder<WaitSite>()
                      .column({.name = "function", .title = "Function", .unit = Unit::Text, .isKey = true},
                              [](const WaitSite &site) { return site.place.function; })
                      .column({.name = "kind", .title = "Kind", .unit = Unit::Text, .isKey = true},
                              [](const WaitSite &site) { return std::string(nameOf(site.kind)); })
                      .column({.name = "object", .title = "Object", .unit = Unit::Text, .isKey = true},
                              [](const WaitSite &site) { return site.object; })
                      .column({.name = "critical_ns", .title = "Critical", .unit = Unit::Duration, .hasBar = true},
                              [](const WaitSite &site) { return site.critical; })
                      .column({"wait_ns", "Waited", Unit::Duration}, [](const WaitSite &site) { return site.waited; })
                      .column({"count", "Waits"}, [](const WaitSite &site) { return site.count; })
                      .column({"file", "File", Unit::Text}, [](const WaitSite &site) { return site.place.file; })
                      .column({"line", "Line", Unit::Id},
                              [](const WaitSite &site) {
                                  return site.place.line == 0 ? Cell() : Cell(std::int64_t(site.place.line));
                              })
                      .column({"frames", "Stack", Unit::Text},
                              [waits](const WaitSite &site) {
                                  const std::vector<std::string> names = waits->framesOf(site.longest.stack);
                                  return CellList(names.begin(), names.end());
                              })
                      .evidence([](const WaitSite &site) {
                          return Evidence{site.longest.span,
                                          {site.longest.thread},
                                          site.place.function,
                                          {site.place.file, site.place.line},
                                          site.longest.isOnLock() ? site.object : ""};
                      })
                      .build(waitSitesOf(*waits, criticalPathOf(query, job)));
    table.notes = waitNotes(query, waits->all());
    return table;
}

const Registered<TableKind> waitsKind({
    .name = "waits",
    .title = "Waits",
    .rowIs = "a place where threads waited",
    .order = 46,
    .whyUnavailable = whyNoSchedule,
    .make = waitsTable,
    .mayBeEmpty = true,
    .comparedColumns = {"function", "kind", "object", "critical_ns", "wait_ns"},
    .group = TableGroup::Waits,
});

} // namespace
} // namespace corelane
