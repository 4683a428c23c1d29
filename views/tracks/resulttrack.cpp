#include "core/base/error.h"
#include "core/base/stringpool.h"
#include "core/output/tabletext.h"
#include "core/query/sql/sql.h"
#include "views/timeline/lanepainter.h"

namespace corelane {
namespace {

/// The rows of the SQL statement that is its id's name, over the whole trace. Rows that overlap get lines of their
/// own. An item's index is its row times `mostLines`, plus its line.
class ResultTrack final : public Track {
public:
    using Track::Track;

    [[nodiscard]] std::string label(const Query & /*query*/) const override
    {
        return QString::fromStdString(id().name).simplified().toStdString();
    }
    [[nodiscard]] int lineHeight() const override { return 17; }
    [[nodiscard]] std::size_t lineCount(const Query & /*query*/) const override { return m_spans.size(); }

    std::string paint(LanePainter &painter, const TimelineRow &row) const override
    {
        const Palette &palette = painter.palettes().of(m_colours, Shade::Full);
        painter.paintBlocks(m_spans[row.line], row, palette, [&](const Piece &piece) { return m_names[piece.key]; });
        if (row.line > 0)
            return {};
        painter.paintInstants(m_instants, row, palette);
        return m_failure.empty() ? formatCount(std::int64_t(m_table.rowCount), "row") : "failed";
    }

    [[nodiscard]] Selection itemAt(const TrackPoint &point) const override
    {
        const Piece *piece = point.line == 0 ? m_instants.pieceNear(point.time, 2 * point.reach + 1) : nullptr;
        piece = piece ? piece : m_spans[point.line].pieceNear(point.time, point.reach);
        if (!piece)
            return {};
        const Evidence evidence = m_table.evidence(piece->item);
        return {evidence.threads, id(), piece->item * mostLines + point.line, *evidence.span, m_names[piece->key]};
    }

    [[nodiscard]] ItemDetails describePoint(const TrackPoint & /*point*/) const override { return {m_failure}; }

    [[nodiscard]] std::optional<std::size_t> lineOf(const Query & /*query*/, const Selection &item) const override
    {
        return item.track == id() ? std::optional(item.index % mostLines) : std::nullopt;
    }

    [[nodiscard]] ItemDetails describe(const Query &query, const Selection &item) const override
    {
        return {item.name.empty() ? "Row of a query" : item.name,
                {{"Lasted", formatDuration(item.span.length(), query.axis())}, whenDetail(query, item.span)}};
    }

    void describeFurther(const Query &query, const Selection &item, ItemDetails &result, const Job &job) const override
    {
        const Table table = rowsOf(query, job);
        DetailSection columns{"Columns"};
        for (std::size_t column = 0; column < table.columns.size() && item.index / mostLines < table.rowCount; ++column)
            columns.details.push_back(
                {table.columns[column].name, displayText(table, column, table.cell(item.index / mostLines, column))});
        result.sections = {std::move(columns)};
    }

private:
    static constexpr std::size_t mostLines = 8;

    [[nodiscard]] Table rowsOf(Query query, const Job &job) const
    {
        query.range.reset();
        query.threads.reset();
        return runSql(id().name, query, job).table;
    }

    [[nodiscard]] std::vector<Piece> sortedPieces(const Job &job)
    {
        const auto text = std::ranges::find(m_table.columns, Unit::Text, &Column::unit);
        const std::size_t first = text == m_table.columns.end() ? m_table.findColumn("tid").value_or(SIZE_MAX)
                                                                : std::size_t(text - m_table.columns.begin());
        const std::size_t named = m_table.findColumn("name").value_or(first);
        std::vector<Piece> pieces;
        for (std::uint32_t row = 0; row < m_table.rowCount; ++row) {
            job.checkStop();
            const std::string name =
                named < m_table.columns.size() ? displayText(m_table, named, m_table.cell(row, named)) : "";
            if (const std::optional<Span> span = m_table.evidence(row).span)
                pieces.push_back({*span, m_names.intern(name), row});
        }
        std::ranges::sort(pieces, {},
                          [](const Piece &piece) { return std::tuple(piece.span.begin, -piece.span.end, piece.item); });
        return pieces;
    }

    void buildIndex(const Scene &scene, const Job &job) override
    {
        try {
            m_table = rowsOf(scene.query, job);
        } catch (const Error &error) {
            // Another schedule, or a compared trace, may lack one of its tables.
            m_failure = error.what();
        }
        std::vector<Piece> instants;
        std::vector<std::vector<Piece>> lines(1);
        for (Piece piece : sortedPieces(job)) {
            if (piece.span.empty()) {
                instants.push_back(piece);
                continue;
            }
            const auto hasRoom = [&](const std::vector<Piece> &line) {
                return line.empty() || line.back().span.end <= piece.span.begin;
            };
            const auto free = std::ranges::find_if(lines, hasRoom);
            std::vector<Piece> &line = free != lines.end() ? *free
                : lines.size() < mostLines                 ? lines.emplace_back()
                                                           : lines.back();
            // The last line shows of each further row the part that is not yet covered.
            piece.span.begin = line.empty() ? piece.span.begin : std::max(piece.span.begin, line.back().span.end);
            if (!piece.span.empty())
                line.push_back(piece);
        }
        m_instants = Lane(std::move(instants));
        m_spans = lanesOf(std::move(lines));
        for (std::uint32_t name = 0; name < m_names.size(); ++name)
            m_colours.push_back(colourOfName(m_names[name]).rgb());
    }

    Table m_table;
    std::string m_failure;
    StringPool m_names;
    std::vector<QRgb> m_colours;
    std::vector<Lane> m_spans;
    Lane m_instants;
};

const Registered<TrackRenderer> resultRenderer(TrackRenderer::of<ResultTrack>(TrackKind::Result));

} // namespace
} // namespace corelane
