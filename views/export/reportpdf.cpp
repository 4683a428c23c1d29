#include "core/base/error.h"
#include "models/base/qtext.h"
#include "views/export/reportlayout.h"

#include <QAbstractTextDocumentLayout>
#include <QBuffer>
#include <QGuiApplication>
#include <QPainter>
#include <QPdfWriter>
#include <QTextDocument>

namespace corelane {
namespace {

/// Places blocks down A4 pages, in the pixels that pictures are drawn in. A block that fits a page is never split.
class PageFlow {
public:
    PageFlow(QPdfWriter &pdf, QString footer)
        : m_pdf(pdf), m_footer(std::move(footer)), m_scale(double(pdf.width()) / Report::width),
          m_pageHeight(pdf.height() / m_scale - footerHeight)
    {
        if (!m_painter.begin(&pdf))
            throw Error("The PDF cannot be drawn.");
        m_painter.scale(m_scale, m_scale);
        paintFooter();
    }

    void add(const Picture &picture)
    {
        const double shrink = std::min(1.0, m_pageHeight / picture.size().height());
        makeRoom(picture.size().height() * shrink);
        paintAt(0, shrink, [&] { picture.paint(m_painter); });
        m_top += picture.size().height() * shrink;
    }

    void add(const std::string &html)
    {
        QTextDocument text;
        text.setDefaultFont(QGuiApplication::font());
        text.setDefaultStyleSheet(QString::fromUtf8(reportStyle()));
        text.setDocumentMargin(0);
        text.setHtml(QString::fromStdString(html));
        text.setTextWidth(textWidth);
        const double shrink = std::min(1.0, textWidth / text.size().width());
        makeRoom(text.size().height() * shrink);
        const bool isPaged = text.size().height() * shrink > m_pageHeight;
        if (isPaged)
            text.setPageSize({textWidth, m_pageHeight / shrink});
        const QSizeF size(text.size().width(), isPaged ? m_pageHeight / shrink : text.size().height());
        for (int page = 0; page < (isPaged ? text.pageCount() : 1); ++page) {
            makeRoom(size.height() * shrink);
            paintAt(textIndent, shrink, [&] { paintPart(text, {QPointF(0, page * size.height()), size}); });
            m_top += size.height() * shrink + blockGap;
        }
    }

private:
    static constexpr double footerHeight = 36;
    static constexpr double blockGap = 16;
    /// That of the text in a picture's frame.
    static constexpr double textIndent = 16;
    static constexpr double textWidth = Report::width - 2 * textIndent;

    void makeRoom(double height)
    {
        if (m_top == 0 || m_top + height <= m_pageHeight)
            return;
        m_pdf.newPage();
        m_top = 0;
        ++m_page;
        paintFooter();
    }

    void paintAt(double left, double scale, const std::function<void()> &paint)
    {
        m_painter.save();
        m_painter.translate(left, m_top);
        m_painter.scale(scale, scale);
        paint();
        m_painter.restore();
    }

    void paintPart(const QTextDocument &text, const QRectF &part)
    {
        QAbstractTextDocumentLayout::PaintContext context;
        context.clip = part;
        // The desktop's own text colour may be meant for a dark background.
        context.palette.setColor(QPalette::Text, Theme::light().text);
        m_painter.translate(-part.topLeft());
        m_painter.setClipRect(part);
        text.documentLayout()->draw(&m_painter, context);
    }

    void paintFooter()
    {
        QFont font = QGuiApplication::font();
        font.setPixelSize(12);
        m_painter.setFont(font);
        m_painter.setPen(Theme::light().mark);
        const QRectF line(textIndent, m_pageHeight, textWidth, footerHeight);
        m_painter.drawText(line, Qt::AlignBottom,
                           QFontMetricsF(font).elidedText(m_footer, Qt::ElideMiddle, textWidth * 0.8));
        m_painter.drawText(line, Qt::AlignBottom | Qt::AlignRight, QString::number(m_page));
    }

    QPdfWriter &m_pdf;
    QString m_footer;
    QPainter m_painter;
    double m_scale = 1;
    double m_pageHeight = 0;
    double m_top = 0;
    int m_page = 1;
};

} // namespace

std::string pdfOfReport(const Report &report, const std::filesystem::path &file)
{
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter pdf(&buffer);
    pdf.setTitle(toQString(report.title));
    pdf.setCreator("Corelane");
    pdf.setResolution(96);
    pdf.setPageLayout({QPageSize(QPageSize::A4), QPageLayout::Portrait, {10, 14, 10, 10}, QPageLayout::Millimeter});
    {
        PageFlow pages(pdf, "Corelane report: " + toQString(report.title));
        pages.add(reportOpening(report));
        for (const Picture &picture : std::span(report.pictures).first(report.timelinePictures))
            pages.add(picture);
        for (const std::string &table : reportTables(report))
            pages.add(table);
        for (const Picture &picture : std::span(report.pictures).subspan(report.timelinePictures))
            pages.add(picture);
        pages.add(reportClosing(report, file));
    }
    return buffer.data().toStdString();
}

} // namespace corelane
