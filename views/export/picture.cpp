#include "views/export/picture.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/io/outputfile.h"
#include "core/query/compare.h"
#include "models/base/qtext.h"

#include <QBuffer>
#include <QGuiApplication>
#include <QImage>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>
#include <fmt/format.h>

namespace corelane {
namespace {

constexpr int frameMargin = 16;
constexpr int headerHeight = 62;
constexpr int pixelsPerInch = 96;

/// Sized in pixels, so that every device lays the text out alike.
QFont pictureFont(int pixels, bool bold = false)
{
    QFont font = QGuiApplication::font();
    font.setPixelSize(pixels);
    font.setBold(bold);
    return font;
}

QString joinedNotes(const Drawing &drawing)
{
    QStringList lines;
    for (const std::string &note : drawing.notes)
        lines << toQString(note);
    return lines.join('\n');
}

int notesHeight(const Picture &picture)
{
    if (picture.drawing.notes.empty())
        return 0;
    const QRect room(0, 0, picture.width - 2 * frameMargin, 0);
    return QFontMetrics(pictureFont(11)).boundingRect(room, Qt::TextWordWrap, joinedNotes(picture.drawing)).height()
        + 8;
}

void paintOn(QPaintDevice &device, const Picture &picture)
{
    QPainter painter;
    if (!painter.begin(&device))
        throw Error("There is not enough memory for a picture of this size. Choose a smaller one.");
    picture.paint(painter);
}

} // namespace

std::vector<std::string> argumentsFor(const PictureRequest &request)
{
    std::vector<std::string> words = argumentsFor(request.query);
    if (request.against)
        std::ranges::move(argumentsAgainst(request.query, *request.against), std::back_inserter(words));
    const auto addIf = [&](bool differs, const char *flag, const auto &value) {
        if (differs)
            words.push_back(fmt::format("{}={}", flag, value));
    };
    addIf(!request.load.symbols.sysroot.empty(), "--sysroot", request.load.symbols.sysroot.string());
    addIf(!request.load.symbols.kallsyms.empty(), "--kallsyms", request.load.symbols.kallsyms.string());
    for (const std::filesystem::path &binary : request.load.symbols.binaries)
        words.insert(words.end(), {"--binary", binary.string()});
    addIf(!request.load.sampleType.empty(), "--sample-type", request.load.sampleType);
    const TimelineOptions &timeline = request.timeline;
    if (request.zoom)
        words.push_back(fmt::format("--zoom={},{}", request.zoom->begin, request.zoom->end));
    std::vector<TargetId> pins;
    for (const TrackId &pin : timeline.pins) {
        if (pin.kind == TrackKind::Thread)
            pins.push_back(request.query.trace->threads[pin.index].tid);
    }
    addIf(timeline.showsOnlyPins || !pins.empty(), "--pin",
          pins.empty() ? "none" : fmt::to_string(fmt::join(pins, ",")));
    if (!timeline.showsOnlyPins && !pins.empty())
        words.emplace_back("--all-lanes");
    addIf(timeline.colourBy != ColourBy::Thread, "--colour-by", colourByNames.at(std::size_t(timeline.colourBy)));
    if (timeline.showsCriticalPath)
        words.emplace_back("--critical-path");
    addIf(request.against && timeline.compareOffset != 0, "--offset", timeline.compareOffset);
    addIf(request.width != PictureRequest::defaultWidth, "--width", request.width);
    addIf(request.height != 0, "--height", request.height);
    addIf(request.theme.isDark, "--theme", "dark");
    return words;
}

int PictureRequest::drawingWidth() const
{
    return width - 2 * frameMargin;
}

QFont drawingFont()
{
    return pictureFont(12);
}

QSize Picture::size() const
{
    const int needed = headerHeight + drawing.preferredHeight + notesHeight(*this) + frameMargin;
    return {width, height > 0 ? height : std::min(needed, limits::exportPixels)};
}

void Picture::paint(QPainter &painter) const
{
    const QRect whole(QPoint(), size());
    const QRect inner = whole.adjusted(frameMargin, 0, -frameMargin, -frameMargin);
    const auto drawLine = [&](const QString &text, int baseline) {
        painter.drawText(inner.left(), baseline,
                         painter.fontMetrics().elidedText(text, Qt::ElideMiddle, inner.width()));
    };
    painter.save();
    painter.fillRect(whole, theme.background);
    painter.setPen(theme.text);
    painter.setFont(pictureFont(17, true));
    drawLine(title, 28);
    painter.setPen(theme.mark);
    painter.setFont(pictureFont(12));
    drawLine(caption, 48);
    const int notes = notesHeight(*this);
    painter.setFont(pictureFont(11));
    painter.drawText(inner, Qt::AlignBottom | Qt::TextWordWrap, joinedNotes(drawing));
    painter.setFont(drawingFont());
    drawing.paint(painter, inner.adjusted(0, headerHeight, 0, -notes));
    painter.restore();
}

PictureFormat pictureFormatOf(const std::filesystem::path &file)
{
    if (isStandardOutput(file))
        return PictureFormat::Svg;
    const QString ending = QString::fromStdString(file.extension()).toLower();
    if (ending == ".png")
        return PictureFormat::Png;
    if (ending == ".svg")
        return PictureFormat::Svg;
    if (ending == ".pdf")
        return PictureFormat::Pdf;
    throw UsageError(file.string() + ": the name of a picture must end in .png, .svg or .pdf.");
}

Picture preparePicture(const PictureKind &kind, const PictureRequest &request, const Job &job)
{
    if (const std::string reason = kind.whyUnavailable(request.query); !reason.empty())
        throw Error(reason);
    std::string subject = titleOf(*request.query.trace);
    std::string caption = describe(request.query);
    if (request.against) {
        if (request.against->trace->paths != request.query.trace->paths)
            subject += " (A) against " + titleOf(*request.against->trace) + " (B)";
        if (!caption.empty())
            caption = "A: " + caption + "    B: " + describe(*request.against);
    }
    if (request.zoom && !request.query.range && kind.follows == PictureKind::Follows::Timeline)
        caption += " · zoomed to " + describeSpan(request.query, request.zoom->clippedTo(request.query.extent()));
    if (kind.sweepsCores)
        caption = "the whole trace, on each number of cores";
    return {.drawing = kind.prepare(request, job),
            .title = toQString(std::string(kind.title) + ": " + subject),
            .caption = toQString(caption),
            .theme = request.theme,
            .width = request.width,
            .height = request.height};
}

QByteArray encodePicture(const Picture &picture, PictureFormat format)
{
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (format == PictureFormat::Png) {
        QImage image(picture.size(), QImage::Format_RGB32);
        paintOn(image, picture);
        image.save(&buffer, "PNG");
    } else if (format == PictureFormat::Svg) {
        QSvgGenerator svg;
        svg.setOutputDevice(&buffer);
        svg.setSize(picture.size());
        svg.setViewBox(QRect(QPoint(), picture.size()));
        svg.setResolution(pixelsPerInch);
        // Qt 6.4 writes the title as it is.
        svg.setTitle(picture.title.toHtmlEscaped());
        svg.setDescription(picture.caption.toHtmlEscaped());
        paintOn(svg, picture);
    } else {
        QPdfWriter pdf(&buffer);
        pdf.setTitle(picture.title);
        pdf.setCreator("Corelane");
        pdf.setResolution(pixelsPerInch);
        pdf.setPageSize(QPageSize(QSizeF(picture.size()) / pixelsPerInch, QPageSize::Inch, {}, QPageSize::ExactMatch));
        pdf.setPageMargins({});
        paintOn(pdf, picture);
    }
    return buffer.data();
}

void savePicture(const Picture &picture, PictureFormat format, const std::filesystem::path &file, const Job &job)
{
    OutputFile output(file);
    const QByteArray bytes = encodePicture(picture, format);
    output.write({bytes.constData(), std::size_t(bytes.size())});
    job.checkStop();
    output.commit();
}

} // namespace corelane
