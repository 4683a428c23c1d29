#include "views/timeline/gutter.h"

#include "models/base/qtext.h"

#include <QPainter>
#include <fmt/format.h>

namespace corelane {
namespace {

/// "4.07G"
std::string roughNumber(double value)
{
    constexpr std::array prefixes{"", "k", "M", "G", "T", "P"};
    std::size_t prefix = 0;
    for (; std::abs(value) >= 999.5 && prefix + 1 < prefixes.size(); ++prefix)
        value /= 1000;
    return fmt::format("{:.3g}{}", value, prefixes.at(prefix));
}

class GutterPainter {
public:
    GutterPainter(QPainter &painter, const TimelineFrame &frame)
        : m_painter(painter), m_frame(frame), m_layout(frame.layout), m_font(painter.fontMetrics())
    {
    }

    void paintRow(const TimelineRow &row, double share)
    {
        using Kind = TimelineRow::Kind;
        const QRect lane = m_layout.rectOf(row);
        const QRect box(m_layout.gutter.left(), lane.top(), m_layout.gutter.width() - 8, lane.height());
        if (box.top() < m_layout.lanes.top() - 2 || box.bottom() > m_layout.lanes.bottom() + 2)
            return;
        if (row.kind == Kind::Heading)
            paintHeading(row, box.united(lane));
        else if (row.kind == Kind::Strip)
            paintStrip(row, box, share);
        else if (row.kind == Kind::Core)
            paintCore(row, box, share);
        else if (row.kind == Kind::Path)
            paintName(box, row.tracks->label, formatShare(share));
        else if (row.kind == Kind::Counter)
            paintCounter(row.tracks->counters[row.index], box.adjusted(m_layout.scaled(12), 0, 0, 0));
        else if (row.isTitled())
            paintThread(row, box, share);
    }

private:
    void paintName(const QRect &box, const std::string &name, const std::string &figure)
    {
        const int baseline = box.top() + (box.height() + m_font.capHeight() + 1) / 2;
        const int figureWidth = m_font.horizontalAdvance(toQString(figure));
        const int left = box.left() + foldHandleWidth(m_layout);
        m_painter.setPen(m_frame.theme.text);
        m_painter.drawText(left, baseline,
                           m_font.elidedText(toQString(name), Qt::ElideMiddle, box.right() - left - figureWidth - 4));
        m_painter.setPen(m_frame.theme.mark);
        m_painter.drawText(box.right() + 1 - figureWidth, baseline, toQString(figure));
    }

    void paintCounter(const CounterLane &counter, const QRect &box)
    {
        const int half = box.height() / 2;
        paintName(box.adjusted(0, 0, 0, -half), counter.track().name, "");
        if (counter.overall().empty())
            return;
        const QString reach =
            toQString(fmt::format("up to {} {}", roughNumber(counter.overall().most), counter.track().unit));
        const QRect below = box.adjusted(foldHandleWidth(m_layout), half, 0, 0);
        m_painter.setPen(m_frame.theme.mark);
        m_painter.drawText(below.left(), below.top() + m_font.ascent(),
                           m_font.elidedText(reach, Qt::ElideRight, below.width()));
    }

    void paintHeading(const TimelineRow &row, const QRect &box)
    {
        const Query &query = row.scene->query;
        m_painter.fillRect(box, m_frame.theme.grid);
        paintName(
            box,
            fmt::format("{}   {}   {}{}", row.index == 0 ? "A" : "B", titleOf(*query.trace), describeSchedule(query),
                        query.axis() == m_frame.query().axis() ? "" : ", drawn as long as A: the ruler is not its own"),
            formatDuration(query.extent().length(), query.axis()) + "  ");
    }

    void paintStrip(const TimelineRow &row, const QRect &box, double average)
    {
        paintName(box, "Running", fmt::format("{:.1f} of {}", average, row.scene->all->cores.size()));
    }

    /// Lanes too low for text have a name at every second, fourth or eighth.
    void paintCore(const TimelineRow &row, const QRect &box, double share)
    {
        const std::size_t every = std::bit_ceil(std::size_t((m_font.ascent() + row.height) / (row.height + 1)));
        if (row.index % every == 0)
            paintName(box, labelOf(row.scene->query.schedule->cores[row.index]), formatShare(std::min(share, 1.0)));
    }

    void paintThread(const TimelineRow &row, const QRect &box, double share)
    {
        const ThreadTracks &tracks = *row.tracks;
        const bool isFirstScene = row.scene == m_frame.scenes.data();
        if (isFirstScene && std::ranges::binary_search(m_frame.selection.threads, tracks.thread))
            m_painter.fillRect(box.adjusted(0, 0, 6, 0), m_frame.theme.faded(m_frame.theme.accent, 0.16));
        QRect name = box;
        if (!tracks.states.empty()) {
            const int side = m_layout.scaled(9);
            m_painter.fillRect(
                QRect(box.left() + foldHandleWidth(m_layout), box.top() + (box.height() - side + 1) / 2, side, side),
                QColor(row.scene->threadColours[tracks.thread]));
            name.setLeft(box.left() + side + m_layout.scaled(5));
        }
        paintName(name, tracks.label, tracks.states.empty() ? "" : formatShare(std::min(share, 1.0)));
        if (isFirstScene && canFold(tracks))
            paintFoldHandle(box, std::ranges::binary_search(m_frame.options.folded, tracks.thread));
    }

    void paintFoldHandle(const QRect &box, bool isFolded)
    {
        const double size = m_layout.scaled(4);
        m_painter.save();
        m_painter.setRenderHint(QPainter::Antialiasing);
        m_painter.translate(box.left() + foldHandleWidth(m_layout) / 2.0, QRectF(box).center().y());
        m_painter.rotate(isFolded ? -90 : 0);
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(m_frame.theme.mark);
        m_painter.drawPolygon(QPolygonF({{-size, -size / 2}, {size, -size / 2}, {0, size * 0.7}}));
        m_painter.restore();
    }

    QPainter &m_painter;
    const TimelineFrame &m_frame;
    const TimelineLayout &m_layout;
    QFontMetrics m_font;
};

} // namespace

void paintGutter(QPainter &painter, const TimelineFrame &frame, const std::vector<double> &shares)
{
    GutterPainter gutter(painter, frame);
    const std::span<const TimelineRow> rows = frame.layout.visibleRows();
    for (std::size_t index = 0; index < rows.size(); ++index) {
        // In a comparison one side ends first, and the time after that says nothing about it.
        const Span view = frame.scaleOf(*rows[index].scene).view;
        const Time traced = rows[index].scene->query.extent().clippedTo(view).length();
        const double share = shares[index] * double(view.length()) / double(std::max<Time>(traced, 1));
        // Sums of floats leave a full lane a hair short of 1, which would read as "not quite".
        gutter.paintRow(rows[index], std::abs(share - 1) < 1e-5 ? 1 : share);
    }
}

int foldHandleWidth(const TimelineLayout &layout)
{
    return layout.scaled(16);
}

bool canFold(const ThreadTracks &tracks)
{
    return tracks.thread != noThread
        && tracks.sliceRows.size() + tracks.counters.size() > (tracks.states.empty() ? 1U : 0U);
}

} // namespace corelane
