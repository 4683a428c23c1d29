#include "core/analysis/profile/calltree.h"

#include "core/analysis/profile/queryprofile.h"
#include "core/base/error.h"
#include "core/base/stringpool.h"
#include "core/base/text.h"
#include "core/trace/stacktotals.h"

#include <QString>
#include <fmt/format.h>

namespace corelane {
namespace {

/// What is left of one stack below the node that holds it.
struct CallPath {
    std::size_t next = 0;
    std::size_t end = 0;
    CallValue value;
    /// The function at `next`, or 0 at the end.
    std::uint32_t function = 0;
};

/// Splits the stacks level by level, which needs no recursion and leaves each node's children side by side.
class CallTreeBuilder {
public:
    CallTreeBuilder(CallTree &tree, const Job &job) : m_tree(tree), m_job(job) {}

    void add(const Profile &profile, std::int64_t CallValue::*side)
    {
        const std::vector<std::uint32_t> functions = numberFunctions(profile);
        std::int64_t negatives = 0;
        for (const auto &[stack, value, count] : stackTotals(profile)) {
            m_job.checkStop();
            negatives += std::int64_t(value < 0);
            if (value <= 0)
                continue;
            CallPath path{.next = m_frames.size()};
            for (const std::uint32_t location : profile.stacks[stack]) {
                for (const Frame &frame : profile.locations[location].frames)
                    m_frames.push_back(functions[frame.function]);
            }
            if (m_frames.size() > mostFrames)
                throw Error("These stacks hold too many frames for a call tree. Choose a range or fewer threads.");
            if (m_tree.direction == CallDirection::TopDown)
                std::reverse(m_frames.begin() + std::ptrdiff_t(path.next), m_frames.end());
            path.end = m_frames.size();
            path.value.*side = value;
            m_tree.nodes.front().total += path.value;
            m_paths.push_back(path);
        }
        if (negatives > 0)
            m_tree.notes.push_back(fmt::format("Left out: {} with a negative value.", formatCount(negatives, "stack")));
    }

    void build()
    {
        std::deque<std::span<CallPath>> waiting{m_paths};
        for (std::uint32_t node = 0; !waiting.empty(); ++node, waiting.pop_front()) {
            m_job.checkStop();
            split(node, waiting.front());
            m_tree.nodes[node].firstChild = std::uint32_t(m_tree.nodes.size());
            m_tree.nodes[node].childCount = std::uint32_t(m_branches.size());
            for (const Branch &branch : m_branches) {
                m_tree.nodes.push_back(branch.node);
                waiting.push_back(branch.paths);
            }
        }
    }

private:
    /// Each frame can become a node.
    static constexpr std::size_t mostFrames = 100'000'000;

    struct Branch {
        CallNode node;
        std::span<CallPath> paths;
    };

    std::vector<std::uint32_t> numberFunctions(const Profile &profile)
    {
        std::vector<std::uint32_t> numbers;
        for (const Function &function : profile.functions) {
            numbers.push_back(m_tree.isComparison ? 1 + m_names.intern(function.name)
                                                  : std::uint32_t(m_tree.functions.size()));
            if (numbers.back() == m_tree.functions.size())
                m_tree.functions.push_back(function);
        }
        return numbers;
    }

    void split(std::uint32_t node, std::span<CallPath> paths)
    {
        for (CallPath &path : paths)
            path.function = path.next < path.end ? m_frames[path.next++] : 0;
        if (!std::ranges::is_sorted(paths, {}, &CallPath::function))
            std::ranges::sort(paths, {}, &CallPath::function);
        m_branches.clear();
        for (auto first = paths.begin(), last = first; first != paths.end(); first = last) {
            CallValue total;
            for (; last != paths.end() && last->function == first->function; ++last)
                total += last->value;
            if (first->function == 0)
                m_tree.nodes[node].self = total;
            else
                m_branches.push_back({{.function = first->function, .parent = node, .total = total}, {first, last}});
        }
        std::ranges::sort(m_branches, {}, [&](const Branch &branch) {
            const Function &function = m_tree.functions[branch.node.function];
            return std::tuple(-branch.node.total.weight(), std::string_view(function.name),
                              std::string_view(function.module));
        });
    }

    CallTree &m_tree;
    const Job &m_job;
    StringPool m_names;
    std::vector<std::uint32_t> m_frames;
    std::vector<CallPath> m_paths;
    std::vector<Branch> m_branches;
};

} // namespace

double CallTree::shareOf(const CallValue &value) const
{
    return value.weight() / std::max(1.0, nodes.front().total.weight());
}

CallTree callTreeOf(const Profile &profile, const Profile *against, CallDirection direction, const Job &job)
{
    CallTree tree{
        .direction = direction, .unit = profile.unit, .isComparison = against && against->unit == profile.unit};
    if (against && !tree.isComparison)
        tree.notes.push_back(fmt::format("Only A is shown, since it counts {} and B {}.", profile.unit, against->unit));
    if (tree.isComparison && profile.unit == "samples" && profile.periodNanoseconds != against->periodNanoseconds)
        tree.notes.emplace_back("A and B were sampled at different rates, which alone changes the counts.");
    CallTreeBuilder builder(tree, job);
    builder.add(profile, &CallValue::a);
    if (tree.isComparison)
        builder.add(*against, &CallValue::b);
    builder.build();
    return tree;
}

CallTree callTreeOf(const Query &query, const std::optional<Query> &against, CallDirection direction, const Job &job)
{
    std::shared_ptr<const Profile> other;
    if (against && whyNoProfile(*against).empty()) {
        Query alike = *against;
        alike.options = query.options;
        other = profileOf(alike, job);
    }
    const std::shared_ptr<const Profile> profile = profileOf(query, job);
    CallTree tree = callTreeOf(*profile, other.get(), direction, job);
    std::ranges::copy(profileNotes(query, *profile), std::back_inserter(tree.notes));
    if (against && !other)
        tree.notes.emplace_back("Only A is shown, since B has no call stacks.");
    return tree;
}

std::uint32_t counterpartIn(const CallTree &tree, const CallTree &other, std::uint32_t node)
{
    std::vector<std::uint32_t> way;
    for (; node != 0; node = other.nodes[node].parent)
        way.push_back(node);
    std::uint32_t found = 0;
    for (; !way.empty(); way.pop_back()) {
        const auto children = std::span(tree.nodes).subspan(tree.nodes[found].firstChild, tree.nodes[found].childCount);
        const auto child = std::ranges::find_if(children, [&](const CallNode &candidate) {
            return tree.functions[candidate.function].name == other.functionOf(way.back()).name;
        });
        if (child == children.end())
            break;
        found = std::uint32_t(&*child - tree.nodes.data());
    }
    return found;
}

CallSearch searchCalls(const CallTree &tree, std::string_view text, const Job &job)
{
    if (text.empty())
        return {};
    const QString wanted = QString::fromUtf8(text.data(), qsizetype(text.size()));
    CallSearch search{.matches = std::vector<bool>(tree.functions.size())};
    for (std::size_t function = 1; function < tree.functions.size(); ++function) {
        job.checkStop();
        search.matches[function] =
            QString::fromStdString(tree.functions[function].name).contains(wanted, Qt::CaseInsensitive);
    }
    std::vector<bool> isCounted(tree.nodes.size());
    for (std::size_t index = 1; index < tree.nodes.size(); ++index) {
        const CallNode &node = tree.nodes[index];
        isCounted[index] = isCounted[node.parent] || search.matches[node.function];
        if (isCounted[index] && !isCounted[node.parent])
            search.matched += node.total;
    }
    return search;
}

std::string describeSearch(const CallTree &tree, const CallSearch &search)
{
    if (search.matches.empty())
        return {};
    if (search.matched == CallValue())
        return "no match";
    if (!tree.isComparison)
        return fmt::format("{} matched ({})", formatShare(tree.shareOf(search.matched)),
                           formatAmount(search.matched.a, tree.unit));
    const CallValue all = tree.nodes.front().total;
    return fmt::format("{} of A and {} of B matched",
                       formatShare(double(search.matched.a) / std::max(1.0, double(all.a))),
                       formatShare(double(search.matched.b) / std::max(1.0, double(all.b))));
}

std::string formatAmount(std::int64_t value, std::string_view unit)
{
    if (unit == "bytes")
        return formatBytes(value);
    if (unit == "nanoseconds")
        return formatNanoseconds(value);
    if (value == 1 && (unit == "samples" || unit == "instructions" || unit == "allocations"))
        unit.remove_suffix(1);
    return fmt::format("{} {}", formatCount(value), unit);
}

std::string formatChange(const CallValue &value)
{
    if (value.a == value.b)
        return "no change";
    if (value.a == 0 || value.b == 0)
        return value.a == 0 ? "new" : "gone";
    const double percent = 100 * std::abs(double(value.b - value.a)) / double(value.a);
    return fmt::format("{}{:.{}f}%", value.b > value.a ? "+" : "−", percent, percent < 10 ? 1 : 0);
}

} // namespace corelane
