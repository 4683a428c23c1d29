#include "models/timeline/lane.h"

#include "core/base/idmap.h"

#include <cmath>
#include <cstring>

namespace corelane {

template<class Child>
std::vector<Lane::Group> Lane::groupsOf(const std::vector<Child> &children)
{
    std::vector<Group> level;
    level.reserve((children.size() + fanOut - 1) / fanOut);
    for (std::size_t first = 0; first < children.size(); first += fanOut) {
        const std::span<const Child> members(&children[first], std::min(fanOut, children.size() - first));
        Group group{.span = {members.front().span.begin, members.back().span.end}, .key = members.front().key};
        const auto length = double(std::max<Time>(group.span.length(), 1));
        double covered = 0;
        for (const Child &member : members) {
            group.hasOneKey = group.hasOneKey && groupOf(member).hasOneKey && member.key == members.front().key;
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
    m_levels.push_back({groupsOf(m_pieces)});
    while (m_levels.back().groups.size() > fanOut)
        m_levels.push_back({groupsOf(m_levels.back().groups)});
}

std::span<const Piece> Lane::piecesOf(std::size_t level, std::size_t group) const
{
    const std::size_t count = fanOut << level * std::countr_zero(fanOut);
    return std::span(m_pieces).subspan(group * count, std::min(count, m_pieces.size() - group * count));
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
template<Grain grain>
class Lane::Binner {
public:
    Binner(const Lane &lane, Span view, double wideFrom, Columns &columns)
        : m_lane(lane), m_view(view), m_width(columns.width), m_scale(m_width / double(view.length())),
          m_wideFrom(wideFrom), m_columns(columns)
    {
    }

    /// Bins the groups on `level` that share a parent with the one at `first`.
    void run(std::size_t level, std::size_t first)
    {
        visitGroups<false>(level, first);
        m_columns.covered = m_covered / m_width;
    }

private:
    struct Tally {
        int column = -1;
        std::uint32_t key = 0;
        float total = 0;
    };

    /// `isInside` says that the parent lies wholly in view, which spares its children the checks.
    template<bool isInside>
    void visitGroups(std::size_t level, std::size_t first)
    {
        const std::vector<Group> &groups = m_lane.m_levels[level].groups;
        for (std::size_t index = first; index < std::min(first + fanOut, groups.size()); ++index) {
            const Group &group = groups[index];
            const double left = xOf(group.span.begin);
            const double right = xOf(group.span.end);
            if (isInside || (left >= 0 && right < m_width)) {
                const auto length = float(right - left);
                if (int(left) == int(right) && (grain != Grain::GroupOfOneKey || group.hasOneKey))
                    add(int(left), length * group.density, group.key, length * group.keyDensity);
                else
                    visitParts<true>(level, index, left, right);
            } else if (right >= 0 && left <= m_width) {
                visitParts<false>(level, index, left, right);
            }
        }
    }

    template<bool isInside>
    void visitParts(std::size_t level, std::size_t group, double left, double right)
    {
        const std::vector<Sketch> &sketches = m_lane.m_levels[level].sketches;
        const std::span<const Piece> pieces = m_lane.piecesOf(level, group);
        if (grain == Grain::Sketch && !sketches.empty() && right - left >= 1 && right - left <= Sketch::width
            && double(sketches[group].longestPiece()) * m_scale < m_wideFrom) {
            sketches[std::min(group + 1, sketches.size() - 1)].prefetch();
            m_covered += sketches[group].addTo(m_columns, left, right);
        } else if (level == 0 || (grain == Grain::Sketch && isInside && right - left > double(pieces.size()))) {
            visitPieces<isInside>(pieces);
        } else {
            visitGroups<isInside>(level - 1, group * fanOut);
        }
    }

    template<bool isInside>
    void visitPieces(std::span<const Piece> pieces)
    {
        if (grain == Grain::Sketch && isInside) {
            for (std::size_t first = 0; first < pieces.size(); first += batchSize)
                addBatch(pieces.subspan(first, std::min(batchSize, pieces.size() - first)));
            return;
        }
        for (const Piece &piece : pieces) {
            if (isInside || overlapsView(piece.span))
                addPiece(piece);
        }
    }

    void addPiece(const Piece &piece)
    {
        const double left = xOf(piece.span.begin);
        const double right = xOf(piece.span.end);
        if (right - left >= m_wideFrom)
            addWide(std::max(left, 0.0), std::min(right, m_width), piece);
        else
            addAcross(std::clamp(left, 0.0, m_width), std::min(right, m_width), piece.key);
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
        int column = std::min(int(left), m_columns.width - 1);
        do {
            const auto part = float(std::min(right, column + 1.0) - std::max(left, double(column)));
            add(column, part, key, part);
        } while (++column < right);
    }

    /// For pieces in view. Placing all before adding any keeps both loops short. Vectors stand in for minima, which
    /// would become branches that no processor could predict.
    void addBatch(std::span<const Piece> pieces)
    {
        using Floats = float __attribute__((vector_size(Columns::spare * sizeof(float))));
        constexpr Floats none{};
        constexpr Floats all{1, 1, 1, 1};
        constexpr Floats starts{1, 2, 3, 4};
        struct Placed {
            int column;
            float length;
            float right;
        };
        std::array<Placed, batchSize> placed;
        for (std::size_t index = 0; index < pieces.size(); ++index) {
            const double left = xOf(pieces[index].span.begin);
            const double right = xOf(pieces[index].span.end);
            placed[index] = {int(left), float(right - left), float(right - int(left))};
        }
        const auto shortBelow = float(std::min<double>(m_wideFrom, Columns::spare));
        const Columns::Writer narrow = m_columns.writer();
        const auto later = std::size_t(&m_lane.m_pieces.back() - &pieces.back());
        const Piece *const nextBatch = pieces.data() + std::min(later, batchSize);
        float covered = 0;
        for (std::size_t index = 0; index < pieces.size(); ++index) {
            __builtin_prefetch(nextBatch + index);
            const auto [column, length, right] = placed[index];
            const std::uint32_t key = pieces[index].key;
            if (length >= shortBelow) {
                addPiece(pieces[index]);
                continue;
            }
            const Floats reaches = right - starts;
            const Floats beyond = reaches > none ? reaches : none;
            const Floats parts = beyond < all ? beyond : all;
            const auto keys = (reaches <= none) | int(key);
            const float part = std::abs(length - beyond[0]);
            narrow.add(column, part, key, part + zeroUnless(narrow.keys[column] == key, narrow.keyShares[column]));
            // Pieces come in time order, so nothing is in the later columns yet. An empty one gets `noKey`.
            std::memcpy(narrow.shares + column + 1, &parts, sizeof parts);
            std::memcpy(narrow.keys + column + 1, &keys, sizeof keys);
            std::memcpy(narrow.keyShares + column + 1, &parts, sizeof parts);
            covered += length;
            m_columns.hasNarrow = true;
        }
        m_covered += covered;
    }

    void add(int column, float share, std::uint32_t key, float keyShare)
    {
        m_covered += share;
        m_columns.hasNarrow = true;
        if constexpr (grain != Grain::Sketch)
            keyShare = tally(column, key, keyShare);
        else
            keyShare += zeroUnless(m_columns.keys[column] == key, m_columns.keyShares[column]);
        m_columns.writer().add(column, share, key, keyShare);
    }

    /// Returns the key's total in the column so far.
    float tally(int column, std::uint32_t key, float share)
    {
        Tally &found = grain == Grain::GroupOfOneKey ? m_talliesByKey[key] : slotOf(column, key);
        found = {column, key,
                 share + zeroUnless((int(found.column == column) & int(found.key == key)) != 0, found.total)};
        return found.total;
    }

    Tally &slotOf(int column, std::uint32_t key)
    {
        std::size_t slot = key % tallySlots;
        const auto isTaken = [&] { return int(m_tallies[slot].column == column) & int(m_tallies[slot].key != key); };
        for (std::size_t tried = 0; isTaken() != 0 && tried < tallySlots; ++tried)
            slot = (slot + 1) % tallySlots;
        return m_tallies[slot];
    }

    /// Without a branch, which could not be predicted.
    static float zeroUnless(bool isWanted, float value)
    {
        return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & (0U - std::uint32_t(isWanted)));
    }

    /// In groups, a column gets fewer than `2 * fanOut` additions from each of at most 17 levels. Only pieces of no
    /// length at the very end of the view can fill the table, and they change no total.
    static constexpr std::size_t tallySlots = 256;
    static constexpr std::size_t batchSize = 64;

    const Lane &m_lane;
    Span m_view;
    double m_width;
    double m_scale;
    double m_wideFrom;
    Columns &m_columns;
    double m_covered = 0;
    std::array<Tally, tallySlots> m_tallies;
    IdMap<Tally> m_talliesByKey;
};

void Lane::addSketches()
{
    Columns binned;
    for (std::size_t level = 0; level < m_levels.size(); ++level) {
        auto &[groups, sketches] = m_levels[level];
        if (piecesOf(level, 0).size() < Sketch::width)
            continue;
        sketches.reserve(groups.size());
        for (std::size_t group = 0; group < groups.size(); ++group) {
            binned.reset(Sketch::width);
            if (!groups[group].span.empty())
                Binner<Grain::Group>(*this, groups[group].span, HUGE_VAL, binned).run(level - 1, group * fanOut);
            sketches.emplace_back(piecesOf(level, group), binned);
        }
    }
}

void Lane::bin(Span view, int width, double wideFrom, Precision precision, Columns &columns) const
{
    columns.reset(width);
    if (m_levels.empty() || view.empty() || width <= 0)
        return;
    const std::size_t top = m_levels.size() - 1;
    if (precision == Precision::Exact)
        Binner<Grain::GroupOfOneKey>(*this, view, wideFrom, columns).run(top, 0);
    else if (m_levels.back().sketches.empty())
        Binner<Grain::Group>(*this, view, wideFrom, columns).run(top, 0);
    else
        Binner<Grain::Sketch>(*this, view, wideFrom, columns).run(top, 0);
}

} // namespace corelane
