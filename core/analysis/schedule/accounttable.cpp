#include "core/analysis/schedule/account.h"
#include "core/base/text.h"
#include "core/query/tablekind.h"

namespace corelane {
namespace {

Table accountTable(const Query &query, const Job &job)
{
    const Account account = accountOf(query, job);
    const CauseTotals totals = account.totals;
    const auto coreTime = [totals](Cause cause) {
        return totals[cause] <= INT64_MAX ? Cell(std::int64_t(totals[cause])) : Cell(double(totals[cause]));
    };
    const auto detail = [blocked = describeBlocked(account), soft = account.softInterruptShare](Cause cause) {
        if (cause == Cause::Interrupts)
            return "hard " + formatShare(1 - soft) + ", soft " + formatShare(soft);
        return cause == Cause::Blocked ? blocked : std::string();
    };
    // Most recordings say nothing of interrupts, which is not to say that there were none.
    std::vector<Cause> causes(allCauses.begin(), allCauses.end());
    if (totals[Cause::Interrupts] == 0)
        std::erase(causes, Cause::Interrupts);
    Table table =
        TableBuilder<Cause>()
            .column({.name = "cause", .title = "Cause", .unit = Unit::Text, .isKey = true},
                    [](Cause cause) { return std::string(nameOf(cause)); })
            .column({.name = "core_ns", .title = "Core time", .unit = Unit::Duration, .hasBar = true}, coreTime)
            .column({"share", "Share", Unit::Share}, [totals](Cause cause) { return totals.share(cause); })
            .column({"cores", "Cores", Unit::Ratio}, [totals](Cause cause) { return totals.cores(cause); })
            .column({"detail", "Detail", Unit::Text}, detail)
            .build(causes);
    table.notes = caveatsOf(*query.schedule);
    return table;
}

const Registered<TableKind> accountKind({
    .name = "account",
    .title = "Account",
    .rowIs = "a use of core time; the rows sum to cores x span",
    .order = 4,
    .whyUnavailable = whyNoSchedule,
    .make = accountTable,
    .group = TableGroup::Findings,
});

} // namespace
} // namespace corelane
