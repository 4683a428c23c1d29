#include "core/query/query.h"

#include "core/base/text.h"
#include "core/trace/prediction.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace corelane {

const Trace &Query::events() const
{
    return schedule && schedule->prediction ? schedule->prediction->moved : *trace;
}

std::string titleOf(const Trace &trace)
{
    std::vector<std::string> names;
    for (const std::filesystem::path &given : trace.paths) {
        std::filesystem::path path = std::filesystem::absolute(given).lexically_normal();
        if (!path.has_filename())
            path = path.parent_path();
        // Nearly every drmemtrace lies in a folder of this name, so it tells nothing by itself.
        const bool isGeneric = path.filename() == "trace";
        names.push_back((isGeneric ? path.parent_path().filename() / "trace" : path.filename()).string());
    }
    return fmt::to_string(fmt::join(names, " + "));
}

std::string describeSchedule(const Query &query)
{
    if (!query.schedule)
        return {};
    std::vector<std::string> parts = describeChanges(query.choice.changes());
    parts.insert(parts.begin(),
                 fmt::format("{} schedule on {}", nameOf(query.schedule->kind),
                             formatCount(std::int64_t(query.coreCount()), "core")));
    return fmt::to_string(fmt::join(parts, ", "));
}

std::string describeThread(const Query &query, ThreadIndex thread)
{
    const Thread &known = query.trace->threads[thread];
    return known.name.empty() ? fmt::format("thread {}", known.tid) : fmt::format("{} ({})", known.name, known.tid);
}

std::string describePrediction(const Query &query)
{
    if (!query.schedule || !query.schedule->prediction)
        return {};
    const Time span = query.extent().length();
    const double speedup = double(query.schedule->prediction->recordedSpan) / double(std::max<Time>(span, 1));
    return fmt::format("{}, {:.2f} times as fast as recorded", formatDuration(span, query.axis()), speedup);
}

std::string describeSpan(const Query &query, Span span)
{
    const Time from = span.begin - query.extent().begin;
    const Time to = span.end - query.extent().begin;
    if (query.axis() == Axis::Steps)
        return fmt::format("steps {} to {} ({})", formatCount(from), formatCount(to), formatCount(span.length()));
    constexpr std::array units{"ns", "µs", "ms", "s"};
    const int thousands = std::min(3, int(std::log10(double(std::max<Time>(to, 1))) / 3));
    const int lengthDigits = int(std::log10(double(std::max<Time>(span.length(), 1))));
    const int decimals = std::clamp(thousands * 3 - lengthDigits + 2, 0, thousands * 3);
    const double scale = std::pow(1000.0, thousands);
    return fmt::format("{:.{}f} to {:.{}f} {} ({})", double(from) / scale, decimals, double(to) / scale, decimals,
                       units.at(std::size_t(thousands)), formatNanoseconds(span.length()));
}

std::string describe(const Query &query)
{
    std::vector<std::string> parts;
    if (query.schedule)
        parts.push_back(describeSchedule(query));
    if (!query.extent().empty())
        parts.push_back(describeSpan(query, query.span()));
    if (query.threads)
        parts.push_back(
            fmt::format("{} of {}", query.threads->size(), formatCount(std::ssize(query.trace->threads), "thread")));
    return fmt::to_string(fmt::join(parts, " · "));
}

std::vector<std::string> argumentsFor(const Query &query)
{
    std::vector<std::string> words;
    for (const std::filesystem::path &path : query.trace->paths)
        words.push_back(path.string().starts_with('-') ? "./" + path.string() : path.string());
    for (std::size_t input = 0; input < query.trace->shifts.size(); ++input) {
        if (const Time shift = query.trace->shifts[input]; shift != 0)
            words.insert(words.end(), {"--shift", fmt::format("{}={}ns", words[input], shift)});
    }
    std::ranges::move(argumentsFor(query.choice), std::back_inserter(words));
    if (query.range)
        words.insert(words.end(),
                     {"--from", std::to_string(query.range->begin), "--to", std::to_string(query.range->end)});
    if (query.threads) {
        const std::vector<Thread> &threads = query.trace->threads;
        const TargetId pid = query.threads->empty() ? 0 : threads[query.threads->front()].pid.value_or(0);
        bool isProcess = query.threads->size() > 1;
        std::vector<TargetId> tids;
        for (ThreadIndex thread = 0; thread < threads.size(); ++thread) {
            isProcess = isProcess && query.includes(thread) == (threads[thread].pid == pid);
            if (query.includes(thread))
                tids.push_back(threads[thread].tid);
        }
        words.insert(
            words.end(),
            {isProcess ? "--pid" : "--tid", isProcess ? std::to_string(pid) : fmt::to_string(fmt::join(tids, ","))});
    }
    std::ranges::move(argumentsFor(query.options), std::back_inserter(words));
    return words;
}

std::vector<std::string> warningsOf(const Query &query)
{
    std::vector<std::string> warnings = query.trace->warnings;
    if (query.schedule)
        warnings.insert(warnings.end(), query.schedule->warnings.begin(), query.schedule->warnings.end());
    return warnings;
}

} // namespace corelane
