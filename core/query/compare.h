#pragma once

#include "core/query/tablekind.h"

namespace corelane {

/// For each of B's threads, the one of A with the same name and the same place among those of that name in order of
/// creation, or `noThread`. Two schedules of one trace match thread for thread.
[[nodiscard]] std::vector<ThreadIndex> matchThreads(const Trace &a, const Trace &b);

/// One table for both inputs. Rows match by their key columns and order of appearance, or by `matchThreads` where a
/// row is a thread. Each number NAME becomes NAME_a, NAME_b and NAME_change (B minus A). A row that one side lacks
/// is null there, and counts as 0 in the change. Instants count from each input's own start. Evidence is A's.
[[nodiscard]] Table compareTables(const TableKind &kind, const Query &a, const Query &b, const Job &job);

/// A comparison's first sentence, from A to B: "35% faster: 1.20 s to 0.78 s". The percentage is of A's time.
[[nodiscard]] std::string describeChange(const Query &a, const Query &b);
/// The same for two lengths above 0.
[[nodiscard]] std::string describeChange(Time lengthA, Time lengthB, Axis axis);

/// The options that, after `argumentsFor(a)`, ask for B on the command line.
[[nodiscard]] std::vector<std::string> argumentsAgainst(const Query &a, const Query &b);

/// B's warnings that are not A's too, each after "B: ".
[[nodiscard]] std::vector<std::string> warningsAgainst(const Query &a, const Query &b);

/// B, limited to the threads that match A's and, unless its axis is another, to the time that lies beside A's range
/// when B starts `offset` after A. `matches` is the result of `matchThreads`, if the caller has it.
[[nodiscard]] Query narrowedLike(const Query &a, Query b, Time offset = 0, std::span<const ThreadIndex> matches = {});

} // namespace corelane
