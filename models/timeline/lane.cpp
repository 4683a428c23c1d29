#include "models/timeline/lane.h"

#include <bit>
#include <utility>

namespace corelane {

template<class Child>
std::vector<Lane::Group> Lane::levelAbove(const std::vector<Child> &children)
{
    std::vector<Group> level;
    level.reserve((children.size() + fanOut - 1) / fanOut);
    for (std::size_t first = 0; first < children.size(); first += fanOut) {
        const std::span<const Child> members(&children[first], std::min(fanOut, children.size() - first));
        Group group{.span = {members.front().span.begin, members.back().span.end}, .key = members.front().key};
        const auto length = double(std::max<Time>(group.span.length(), 1));
        double covered = 0;
        for (const Child &member : members) {
            covered += groupOf(member).density * double(member.span.length());
            double keyTime = 0;
            for (const Child &other : members)
                keyTime += other.key == member.key ? groupOf(other).keyDensity * double(other.span.length()) : 0;
            if (float(keyTime / length) > group.keyDensity) {
                group.keyDensity = float(keyTime / length);
                group.key = member.key;
            }
        }
        group.density = float(covered / length);
        level.push_back(group);
    }
    return level;
}

Lane::Lane(std::vector<Piece> pieces) : m_pieces(std::move(pieces))
{
    if (m_pieces.empty())
        return;
    m_levels.push_back(levelAbove(m_pieces));
    while (m_levels.back().size() > fanOut)
        m_levels.push_back(levelAbove(m_levels.back()));
}

const Piece *Lane::pieceNear(Time time, Time reach) const
{
    const auto after =
        std::ranges::upper_bound(m_pieces, time, {}, [](const Piece &piece) { return piece.span.begin; });
    const Time toEarlier = after == m_pieces.begin() ? INT64_MAX : time - (after - 1)->span.end + 1;
    const Time toLater = after == m_pieces.end() ? INT64_MAX : after->span.begin - time;
    if (std::min(toEarlier, toLater) > reach)
        return nullptr;
    return toEarlier <= toLater ? &*(after - 1) : &*after;
}

/// Walks the tree from the top, and stops at the first group that needs no more detail.
template<Precision precision>
class Lane::Binner {
public:
    Binner(const Lane &lane, Span view, double wideFrom, Columns &columns)
        : m_lane(lane), m_view(view), m_width(columns.width), m_scale(m_width / double(view.length())),
          m_wideFrom(wideFrom), m_columns(columns), m_narrow(columns.narrow.data())
    {
    }

    void run()
    {
        visitGroups<false>(m_lane.m_levels.size() - 1, 0);
        m_columns.hasNarrow = m_hasNarrow;
        m_columns.covered = m_covered / m_width;
    }

private:
    /// `isInside` says that the parent lies wholly in view, which spares its children the checks.
    template<bool isInside>
    void visitGroups(std::size_t level, std::size_t first)
    {
        const std::vector<Group> &groups = m_lane.m_levels[level];
        for (const Group &group : std::span(groups).subspan(first, std::min(fanOut, groups.size() - first))) {
            const double left = xOf(group.span.begin);
            const double right = xOf(group.span.end);
            const std::size_t firstChild = std::size_t(&group - groups.data()) * fanOut;
            if (isInside || (left >= 0 && right < m_width)) {
                if (precision == Precision::Exact ? int(left) == int(right) : right - left <= 2)
                    addShort<3>(left, right, group);
                else
                    level > 0 ? visitGroups<true>(level - 1, firstChild) : visitPieces<true>(firstChild);
            } else if (right >= 0 && left <= m_width) {
                level > 0 ? visitGroups<false>(level - 1, firstChild) : visitPieces<false>(firstChild);
            }
        }
    }

    template<bool isInside>
    void visitPieces(std::size_t first)
    {
        const std::vector<Piece> &pieces = m_lane.m_pieces;
        const double shortBelow = std::min<double>(m_wideFrom, Columns::spare);
        for (const Piece &piece : std::span(pieces).subspan(first, std::min(fanOut, pieces.size() - first))) {
            const double left = xOf(piece.span.begin);
            const double right = xOf(piece.span.end);
            if (isInside && right - left <= 1)
                addShort<2>(left, right, groupOf(piece));
            else if (isInside && right - left < shortBelow)
                addShort<Columns::spare + 1>(left, right, groupOf(piece));
            else if (!isInside && !overlapsView(piece.span))
                continue;
            else if (right - left >= m_wideFrom)
                addWide(std::max(left, 0.0), std::min(right, m_width), piece);
            else
                addAcross(std::max(left, 0.0), std::min(right, m_width), piece.key);
        }
    }

    [[nodiscard]] double xOf(Time time) const { return double(time - m_view.begin) * m_scale; }

    [[nodiscard]] bool overlapsView(Span span) const
    {
        return span.empty() ? m_view.begin <= span.begin && span.begin <= m_view.end
                            : span.begin < m_view.end && span.end > m_view.begin;
    }

    void addWide(double left, double right, const Piece &piece)
    {
        m_covered += right - left;
        // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and lround is a call in the hottest loop.
        const int first = std::min(int(left + 0.5), m_columns.width - 1);
        // NOLINTNEXTLINE(bugprone-incorrect-roundings)
        m_columns.wide.push_back({first, std::max(int(right + 0.5), first + 1), &piece});
    }

    void addAcross(double left, double right, std::uint32_t key)
    {
        m_covered += right - left;
        int column = std::min(int(left), m_columns.width - 1);
        do {
            const auto part = float(std::min(right, column + 1.0) - std::max(left, double(column)));
            add(column, part, part, key);
        } while (++column < right);
    }

    /// For what touches at most `reach` columns. It uses vectors, as the compiler would turn scalar minima into
    /// branches on the lengths, which no processor could predict.
    template<int reach>
    void addShort(double left, double right, const Group &group)
    {
        using Floats = float __attribute__((vector_size(4 * sizeof(float))));
        constexpr Floats none{};
        constexpr Floats starts{0, 1, 2, 3};
        constexpr Floats ends{1, 2, 3, 4};
        const int column = int(left);
        const Floats from = none + float(left - column);
        const Floats to = none + float(right - column);
        const Floats overlaps = (to < ends ? to : ends) - (from > starts ? from : starts);
        const auto isEmpty = overlaps <= none;
        const Floats parts = isEmpty ? none : overlaps;
        const Floats shares = parts * group.density;
        const Floats keyShares = parts * group.keyDensity;
        m_covered += (right - left) * group.density;
        add(column, shares[0], keyShares[0], group.key);
#pragma GCC unroll 4
        for (int next = 1; next < reach; ++next) {
            // Pieces come in time order, so nothing is in the later columns yet. An empty one gets `noKey`.
            if constexpr (precision == Precision::WithinTwoColumns)
                m_narrow[column + next] = {shares[next], keyShares[next], group.key | std::uint32_t(isEmpty[next])};
            else if (isEmpty[next] == 0)
                add(column + next, shares[next], keyShares[next], group.key);
        }
    }

    void add(int column, float share, float keyShare, std::uint32_t key)
    {
        Columns::Narrow &target = m_narrow[column];
        m_hasNarrow = true;
        if constexpr (precision == Precision::Exact)
            keyShare = tally(column, key, keyShare);
        else
            keyShare += std::bit_cast<float>(std::bit_cast<std::uint32_t>(target.keyShare)
                                             & (0U - std::uint32_t(target.key == key)));
        // Floats that are not negative order as their bits do, so one integer maximum picks the share with its key.
        const auto ranked = [](float part, std::uint32_t owner) {
            return std::uint64_t(std::bit_cast<std::uint32_t>(part)) << 32 | (owner + 1);
        };
        const std::uint64_t most = std::max(ranked(keyShare, key), ranked(target.keyShare, target.key));
        target = {target.share + share, std::bit_cast<float>(std::uint32_t(most >> 32)), std::uint32_t(most) - 1};
    }

    /// Returns the key's total in the column so far.
    float tally(int column, std::uint32_t key, float share)
    {
        if (std::exchange(m_talliedColumn, column) != column)
            m_tallies.clear();
        for (auto &[talliedKey, total] : m_tallies) {
            if (talliedKey == key)
                return total += share;
        }
        return m_tallies.emplace_back(key, share).second;
    }

    const Lane &m_lane;
    Span m_view;
    double m_width;
    double m_scale;
    double m_wideFrom;
    Columns &m_columns;
    Columns::Narrow *m_narrow;
    bool m_hasNarrow = false;
    double m_covered = 0;
    int m_talliedColumn = -1;
    std::vector<std::pair<std::uint32_t, float>> m_tallies;
};

void Lane::bin(Span view, int width, double wideFrom, Precision precision, Columns &columns) const
{
    if (columns.hasNarrow || columns.width != width)
        columns.narrow.assign(std::size_t(std::max(width, 0)) + Columns::spare, {});
    columns.width = width;
    columns.hasNarrow = false;
    columns.wide.clear();
    columns.covered = 0;
    if (m_levels.empty() || view.empty() || width <= 0)
        return;
    if (precision == Precision::Exact)
        Binner<Precision::Exact>(*this, view, wideFrom, columns).run();
    else
        Binner<Precision::WithinTwoColumns>(*this, view, wideFrom, columns).run();
}

} // namespace corelane
