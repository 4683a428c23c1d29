#include "views/timeline/legend.h"

#include "models/qtext.h"
#include "views/timeline/canvas.h"

#include <QObject>
#include <QPainter>

namespace corelane {
namespace {

enum class Swatch : std::uint8_t { Block, Floor, Hatch, Dots, Hollow, Line, DoubleLine };

struct LegendEntry {
    Swatch swatch = Swatch::Block;
    QColor colour;
    QString text;
};

void addRunEntries(const TimelineFrame &frame, std::vector<LegendEntry> &entries)
{
    if (frame.options.colourBy != ColourBy::Reason) {
        entries.push_back({Swatch::Block, identityColour(0), QObject::tr("running")});
        return;
    }
    entries.insert(entries.end(),
                   {{Swatch::Block, colourOf(EndReason::Block), QObject::tr("then blocked")},
                    {Swatch::Block, colourOf(EndReason::Uninterruptible), QObject::tr("uninterruptibly")},
                    {Swatch::Block, colourOf(EndReason::Preempt), QObject::tr("preempted")},
                    {Swatch::Block, colourOf(EndReason::Migrate), QObject::tr("migrated")},
                    {Swatch::Block, colourOf(EndReason::Switch), QObject::tr("switched")},
                    {Swatch::Block, colourOf(EndReason::Exit), QObject::tr("exited")},
                    {Swatch::Block, colourOf(EndReason::End), QObject::tr("cut off")}});
}

std::vector<LegendEntry> legendEntries(const TimelineFrame &frame)
{
    const Theme &theme = frame.theme;
    const auto anyScene = [&](const auto &holds) {
        return std::ranges::any_of(frame.scenes, [&](const Scene &scene) { return scene.all && holds(scene); });
    };
    const auto anyCore = [&](std::vector<Span> CoreLane::*spans) {
        return anyScene([&](const Scene &scene) {
            return std::ranges::any_of(scene.query.schedule->cores,
                                       [&](const CoreLane &core) { return !(core.*spans).empty(); });
        });
    };
    const auto anyThread = [&](ThreadState state) {
        return std::ranges::any_of(frame.layout.rows, [&](const TimelineRow &row) {
            return row.tracks && !row.tracks->states.empty() && !row.tracks->lane(state).pieces().empty();
        });
    };
    std::vector<LegendEntry> entries;
    const auto addIf = [&](bool isShown, Swatch swatch, const QColor &colour, const QString &text) {
        if (isShown)
            entries.push_back({swatch, colour, text});
    };
    if (anyScene([](const Scene &) { return true; }))
        addRunEntries(frame, entries);
    addIf(anyScene([](const Scene &scene) { return bool(scene.filtered); }), Swatch::Block,
          theme.faded(theme.mark, 0.28), QObject::tr("filtered out"));
    addIf(anyScene([](const Scene &scene) { return scene.query.schedule->gapsAreIdle; }), Swatch::Floor, theme.mark,
          QObject::tr("idle"));
    addIf(anyScene([](const Scene &scene) { return !scene.path.empty(); }), Swatch::Line, theme.text,
          QObject::tr("critical path"));
    addIf(anyCore(&CoreLane::waits), Swatch::Hatch, theme.mark, QObject::tr("wait"));
    const bool hasUntraced = anyScene([](const Scene &scene) { return !scene.query.schedule->gapsAreIdle; });
    addIf(hasUntraced || anyCore(&CoreLane::unknown), Swatch::Dots, theme.mark,
          hasUntraced ? QObject::tr("not traced") : QObject::tr("unknown"));
    addIf(anyThread(ThreadState::Runnable), Swatch::Hollow, theme.accent, QObject::tr("runnable"));
    addIf(anyThread(ThreadState::Blocked), Swatch::Line, theme.mark, QObject::tr("blocked"));
    addIf(anyThread(ThreadState::Uninterruptible), Swatch::DoubleLine, theme.mark, QObject::tr("uninterruptible"));
    addIf(anyScene([](const Scene &scene) { return !scene.runnable->empty(); }), Swatch::Block,
          runnableStripColour(theme), QObject::tr("runnable, stacked on top"));
    addIf(std::ranges::any_of(frame.layout.rows,
                              [](const TimelineRow &row) { return row.kind == TimelineRow::Kind::Slices; }),
          Swatch::Block, theme.faded(identityColour(2), 0.58), QObject::tr("slice, coloured by name"));
    return entries;
}

void paintSwatch(QPainter &painter, const QRect &area, const LegendEntry &entry, const Theme &theme)
{
    Canvas canvas(painter, area);
    const QRect box(0, 0, canvas.width(), canvas.pixels(area.height()));
    const QRgb colour = entry.colour.rgb();
    const int line = canvas.pixels(1);
    const auto lineAt = [&](int y) { canvas.fill({0, y, box.width(), line}, colour); };
    const QRect half = box.adjusted(0, box.height() / 5, 0, -box.height() / 5);
    switch (entry.swatch) {
    case Swatch::Block:
        canvas.fill(box, colour);
        break;
    case Swatch::Floor:
        lineAt(box.height() - line);
        break;
    case Swatch::Hatch:
        canvas.fill(box, theme.faded(theme.mark, 0.14).rgb());
        canvas.hatch(box, colour);
        break;
    case Swatch::Dots:
        canvas.dots(box, colour);
        break;
    case Swatch::Hollow:
        canvas.fill(half, colour);
        canvas.fill(half.adjusted(line, line, -line, -line), theme.background.rgb());
        break;
    case Swatch::Line:
        lineAt(box.height() / 2);
        break;
    case Swatch::DoubleLine:
        lineAt(box.height() / 2 - canvas.pixels(1.5));
        lineAt(box.height() / 2 + canvas.pixels(1.5));
        break;
    }
}

} // namespace

void paintLegend(QPainter &painter, const TimelineFrame &frame)
{
    const TimelineLayout &layout = frame.layout;
    const QRect area = layout.legend;
    const QFontMetrics font = painter.fontMetrics();
    const int baseline = area.top() + (area.height() + font.capHeight()) / 2 + 1;
    const QSize swatch(layout.scaled(20), layout.scaled(13));
    painter.fillRect(QRect(area.left(), area.top(), area.width(), 1), frame.theme.grid);
    int x = area.left() + layout.scaled(16);
    for (const LegendEntry &entry : legendEntries(frame)) {
        const int textLeft = x + swatch.width() + layout.scaled(5);
        if (textLeft + font.horizontalAdvance(entry.text) > area.right())
            return;
        paintSwatch(painter, {QPoint(x, area.top() + (area.height() - swatch.height()) / 2 + 1), swatch}, entry,
                    frame.theme);
        painter.setPen(frame.theme.mark);
        painter.drawText(textLeft, baseline, entry.text);
        x = textLeft + font.horizontalAdvance(entry.text) + layout.scaled(14);
    }
    const QString schedule = toQString(describeSchedule(frame.query()));
    if (const int left = area.right() - layout.scaled(6) - font.horizontalAdvance(schedule);
        left > x && frame.scenes.size() == 1)
        painter.drawText(left, baseline, schedule);
}

} // namespace corelane
