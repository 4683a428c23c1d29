#include "views/timeline/legend.h"

#include "models/base/qtext.h"
#include "views/timeline/canvas.h"

#include <QObject>
#include <QPainter>

namespace corelane {
namespace {

enum class Swatch : std::uint8_t { Block, Cap, Floor, Hatch, Dots, Hollow, Line, DoubleLine };

constexpr int linePitch = 18;
constexpr QSize swatchSize(20, 13);
constexpr int textIndent = 25;

struct LegendEntry {
    Swatch swatch = Swatch::Block;
    QColor colour;
    QString text;
    int line = 0;
    int left = 0;
    int right = 0;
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
        return anyScene([&](const Scene &scene) { return scene.outline->states[std::size_t(state)]; });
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
    const bool hasInterrupts = anyScene([](const Scene &scene) {
        return std::ranges::any_of(scene.query.schedule->cores,
                                   [](const CoreLane &core) { return !core.interrupts.empty(); });
    });
    addIf(hasInterrupts, Swatch::Cap, interruptColour(theme, false), QObject::tr("interrupt"));
    addIf(hasInterrupts, Swatch::Cap, interruptColour(theme, true), QObject::tr("soft interrupt"));
    addIf(anyThread(ThreadState::Runnable), Swatch::Hollow, theme.accent, QObject::tr("runnable"));
    addIf(anyThread(ThreadState::Blocked), Swatch::Line, theme.mark, QObject::tr("blocked"));
    addIf(anyThread(ThreadState::Uninterruptible), Swatch::DoubleLine, theme.mark, QObject::tr("uninterruptible"));
    addIf(anyScene([](const Scene &scene) { return !scene.runnable->empty(); }), Swatch::Block,
          runnableCountColour(theme), QObject::tr("runnable, stacked on top"));
    addIf(
        std::ranges::any_of(
            frame.scenes, [](const Scene &scene) { return slicesOnAxis(scene.query) && !scene.sliceColours->empty(); }),
        Swatch::Block, theme.faded(identityColour(2), 0.58), QObject::tr("slice, coloured by name"));
    return entries;
}

std::vector<LegendEntry> placedEntries(const TimelineFrame &frame, const QFontMetrics &font)
{
    const TimelineLayout &layout = frame.layout;
    const int start = layout.legend.left() + layout.scaled(16);
    std::vector<LegendEntry> entries = legendEntries(frame);
    int line = 0;
    int left = start;
    for (LegendEntry &entry : entries) {
        const int width = layout.scaled(textIndent) + font.horizontalAdvance(entry.text);
        if (left > start && left + width > layout.legend.right()) {
            ++line;
            left = start;
        }
        entry.line = line;
        entry.left = left;
        entry.right = left + width;
        left = entry.right + layout.scaled(14);
    }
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
    case Swatch::Cap:
        canvas.fill({0, 0, box.width(), box.height() / 3}, colour);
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

int legendHeight(const TimelineFrame &frame, const QFontMetrics &font)
{
    const std::vector<LegendEntry> entries = placedEntries(frame, font);
    return frame.layout.scaled(2) + frame.layout.scaled(linePitch) * (entries.empty() ? 1 : entries.back().line + 1);
}

void paintLegend(QPainter &painter, const TimelineFrame &frame)
{
    const TimelineLayout &layout = frame.layout;
    const QRect area = layout.legend;
    const QFontMetrics font = painter.fontMetrics();
    const QSize swatch(layout.scaled(swatchSize.width()), layout.scaled(swatchSize.height()));
    const auto middleOf = [&](const LegendEntry &entry) {
        return area.top() + layout.scaled(11) + entry.line * layout.scaled(linePitch);
    };
    painter.fillRect(QRect(area.left(), area.top(), area.width(), 1), frame.theme.grid);
    painter.setPen(frame.theme.mark);
    LegendEntry last;
    for (const LegendEntry &entry : placedEntries(frame, font)) {
        paintSwatch(painter, {QPoint(entry.left, middleOf(entry) - (swatch.height() + 1) / 2), swatch}, entry,
                    frame.theme);
        painter.drawText(entry.left + layout.scaled(textIndent), middleOf(entry) + font.capHeight() / 2, entry.text);
        last = entry;
    }
    const QString schedule = toQString(describeSchedule(frame.query()));
    if (const int left = area.right() - layout.scaled(6) - font.horizontalAdvance(schedule);
        left > last.right + layout.scaled(14) && frame.scenes.size() == 1)
        painter.drawText(left, middleOf(last) + font.capHeight() / 2, schedule);
}

} // namespace corelane
