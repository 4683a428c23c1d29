#include "core/base/text.h"
#include "core/output/tabletext.h"
#include "views/export/reportlayout.h"

#include <QBuffer>
#include <QCoreApplication>
#include <QImage>
#include <QPainter>
#include <fmt/format.h>

namespace corelane {
namespace {

/// In characters. Longer text wraps, and is cut where it would fill many lines.
constexpr qsizetype reportLineLength = 145;
constexpr qsizetype longestUnbrokenCell = 30;
constexpr qsizetype widestReportCell = 48;
constexpr qsizetype longestReportCell = 180;

std::string reportParagraphs(const std::vector<std::string> &lines, std::string_view style)
{
    constexpr std::size_t mostLines = 30;
    std::string html;
    for (const std::string &line : std::span(lines).first(std::min(lines.size(), mostLines)))
        html += fmt::format("<p class=\"{}\">{}</p>\n", style, htmlEscaped(line));
    if (lines.size() > mostLines)
        html += fmt::format("<p class=\"note\">And {} more.</p>\n", lines.size() - mostLines);
    return html;
}

std::string verdictHtml(const Verdict &verdict)
{
    std::string html;
    if (!verdict.headline.empty())
        html = fmt::format("<h2>{}</h2>\n", htmlEscaped(verdict.headline));
    html += reportParagraphs({verdict.subject}, "note");
    if (verdict.headline.empty())
        return html;
    if (verdict.findings.empty()) {
        html += reportParagraphs({std::string(noFindingsText)}, "line");
    } else {
        html += "<table class=\"findings\" width=\"100%\" cellspacing=\"0\">\n";
        for (std::size_t index = 0; index < verdict.findings.size(); ++index) {
            const Finding &finding = verdict.findings[index];
            html += fmt::format(
                "<tr><td class=\"share\" width=\"70\">{}</td><td class=\"finding\" width=\"170\"><b>{}</b></td>"
                "<td class=\"finding\">{} <span class=\"note\">Best seen at {}.</span></td></tr>\n",
                htmlEscaped(formatShare(finding.share)), nameOf(finding.kind), htmlEscaped(finding.text),
                htmlEscaped(verdict.examples[index]));
        }
        html += "</table>\n";
    }
    return html + reportParagraphs(verdict.caveats, "note");
}

QString reportCellText(const Table &table, std::size_t row, std::size_t column)
{
    const QString text = QString::fromStdString(displayText(table, column, table.cell(row, column)));
    return text.size() > longestReportCell ? text.first(longestReportCell) + u'…' : text;
}

/// Broken at the space nearest its middle. Left to itself, `QTextDocument` would break it inside words.
QStringList reportHeadingLines(const Column &column)
{
    constexpr qsizetype longestUnbroken = 7;
    const QString title = QString::fromStdString(column.title);
    const qsizetype middle = title.size() / 2;
    const qsizetype before = title.lastIndexOf(' ', middle);
    const qsizetype after = title.indexOf(' ', middle);
    const qsizetype space = after < 0 || (before >= 0 && middle - before <= after - middle) ? before : after;
    if (space < 0 || title.size() <= longestUnbroken)
        return {title};
    return {title.first(space), title.sliced(space + 1)};
}

qsizetype reportColumnLength(const Table &table, std::size_t column)
{
    constexpr qsizetype padding = 3;
    qsizetype length = 0;
    for (const QString &line : reportHeadingLines(table.columns[column]))
        length = std::max(length, line.size() + 1);
    for (std::size_t row = 0; row < table.rowCount; ++row)
        length = std::max(length, reportCellText(table, row, column).size());
    return std::min(length, widestReportCell) + padding;
}

/// Groups of columns that fit a line. Each later group repeats the key columns, and a comparison's three columns for
/// one number stay together.
std::vector<std::vector<std::size_t>> reportColumnGroups(const Table &table)
{
    std::vector<std::size_t> keys;
    qsizetype keysLength = 0;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        if (table.columns[column].isKey) {
            keys.push_back(column);
            keysLength += reportColumnLength(table, column);
        }
    }
    const auto continuesGroup = [&](std::size_t column) {
        return column < table.columns.size()
            && (table.columns[column].side == ColumnSide::B || table.columns[column].side == ColumnSide::Change);
    };
    std::vector<std::vector<std::size_t>> groups(1);
    qsizetype used = 0;
    for (std::size_t column = 0; column < table.columns.size();) {
        std::size_t end = column;
        qsizetype length = 0;
        for (; end == column || continuesGroup(end); ++end)
            length += reportColumnLength(table, end);
        if (used + length > reportLineLength && groups.back().size() > keys.size()) {
            groups.push_back(keys);
            used = keysLength;
        }
        used += length;
        for (; column < end; ++column) {
            if (groups.size() == 1 || !table.columns[column].isKey)
                groups.back().push_back(column);
        }
    }
    return groups;
}

std::string reportTableHtml(const Table &table, const std::vector<std::size_t> &columns)
{
    const auto alignment = [&](std::size_t column) {
        return table.columns[column].unit == Unit::Text ? "left" : "right";
    };
    std::string html = "<table class=\"rows\" cellspacing=\"0\">\n<thead><tr>";
    for (const std::size_t column : columns) {
        std::vector<std::string> lines;
        for (const QString &line : reportHeadingLines(table.columns[column]))
            lines.push_back(htmlEscaped(line.toStdString()));
        html += fmt::format("<th align=\"{}\">{}</th>", alignment(column), fmt::join(lines, "<br>"));
    }
    html += "</tr></thead>\n";
    for (std::size_t row = 0; row < table.rowCount; ++row) {
        html += row % 2 == 0 ? "<tr>" : "<tr class=\"odd\">";
        for (const std::size_t column : columns) {
            const long double change =
                table.columns[column].side == ColumnSide::Change ? table.cell(row, column).number().value_or(0) : 0;
            const QString text = reportCellText(table, row, column);
            const std::string_view style = text.size() > longestUnbrokenCell ? "text" : "word";
            const std::string_view sign = change > 0 ? " more" : (change < 0 ? " less" : "");
            html += fmt::format(R"(<td class="{}{}" align="{}">{}</td>)", style, sign, alignment(column),
                                htmlEscaped(text.toStdString()));
        }
        html += "</tr>\n";
    }
    return html + "</table>\n";
}

QByteArray pngUrl(const Picture &picture, double scale)
{
    QImage image(picture.size() * scale, QImage::Format_RGB32);
    image.setDevicePixelRatio(scale);
    QPainter painter(&image);
    picture.paint(painter);
    painter.end();
    QBuffer buffer;
    image.save(&buffer, "PNG");
    return "data:image/png;base64," + buffer.data().toBase64();
}

/// Each as SVG, if they fit in a file that can be mailed. Else the largest become PNG, ever coarser, until they do.
std::vector<QByteArray> imageUrls(const std::vector<Picture> &pictures)
{
    constexpr qsizetype mostBytes = 2'400'000;
    constexpr double coarsest = 0.2;
    std::vector<QByteArray> urls;
    qsizetype total = 0;
    for (const Picture &picture : pictures)
        total += urls.emplace_back("data:image/svg+xml;base64," + encodePicture(picture, PictureFormat::Svg).toBase64())
                     .size();
    for (std::vector<double> scales(urls.size(), 2); total > mostBytes;) {
        const auto largest = std::size_t(std::ranges::max_element(urls, {}, &QByteArray::size) - urls.begin());
        if (scales[largest] < coarsest)
            break;
        total -= urls[largest].size();
        urls[largest] = pngUrl(pictures[largest], std::exchange(scales[largest], scales[largest] / 2));
        total += urls[largest].size();
    }
    return urls;
}

} // namespace

std::string_view reportStyle()
{
    return R"(
h1 { font-size: 26px; margin-top: 0; margin-bottom: 4px; }
h2 { font-size: 19px; margin-top: 18px; margin-bottom: 4px; }
p { margin-top: 3px; margin-bottom: 3px; }
.change { font-size: 19px; }
.line { font-size: 14px; }
.note { font-size: 12px; color: #5b6470; }
.command { font-family: monospace; font-size: 13px; background-color: #f3f4f6; white-space: pre-wrap; }
table { margin-top: 8px; margin-bottom: 8px; }
.findings { background-color: #f3f4f6; }
.share { font-size: 15px; font-weight: bold; color: #0072b2; padding: 8px; vertical-align: top; }
.finding { font-size: 15px; padding: 8px; vertical-align: top; }
th { font-size: 12px; background-color: #e2e5e9; padding: 3px 8px; vertical-align: bottom; white-space: nowrap; }
.text { font-size: 12px; padding: 3px 8px; }
.word { font-size: 12px; padding: 3px 8px; white-space: nowrap; }
.odd { background-color: #f3f4f6; }
.more { color: #a84a00; }
.less { color: #0072b2; }
)";
}

std::string reportOpening(const Report &report)
{
    std::string html = fmt::format("<h1>{}</h1>\n", htmlEscaped(report.title));
    if (!report.change.empty())
        html += reportParagraphs({report.change}, "change");
    for (const Verdict &verdict : report.verdicts)
        html += verdictHtml(verdict);
    for (const auto &[title, lines] : report.lists)
        html += lines.empty() ? "" : "<h2>" + title + "</h2>\n" + reportParagraphs(lines, "line");
    if (!report.warnings.empty())
        html += reportParagraphs({"See also " + formatCount(std::ssize(report.warnings), "warning") + " at the end."},
                                 "note");
    return html;
}

std::vector<std::string> reportTables(const Report &report)
{
    std::vector<std::string> pieces;
    for (const auto &[title, table] : report.tables) {
        std::string heading = fmt::format("<h2>{}</h2>\n", htmlEscaped(title));
        for (const std::vector<std::size_t> &columns : reportColumnGroups(table))
            pieces.push_back(std::exchange(heading, {}) + reportTableHtml(table, columns));
        pieces.back() += reportParagraphs(table.notes, "note");
    }
    return pieces;
}

std::string reportClosing(const Report &report, const std::filesystem::path &file)
{
    std::string html;
    if (!report.warnings.empty())
        html += "<h2>Warnings</h2>\n" + reportParagraphs(report.warnings, "line");
    if (!report.omissions.empty())
        html += "<h2>Left out</h2>\n" + reportParagraphs(report.omissions, "line");
    std::vector<std::string> command = report.command;
    command.insert(command.end(), {"-o", file.string()});
    const std::string version = QCoreApplication::applicationVersion().toStdString();
    return html + "<h2>To make this report again</h2>\n" + reportParagraphs({shellCommand(command)}, "command")
        + reportParagraphs({"Made with Corelane " + version}, "note");
}

std::string htmlOfReport(const Report &report, const std::filesystem::path &file)
{
    std::string html = fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{} - Corelane report</title>
<style>
body {{ font-family: system-ui, sans-serif; color: #1b1e23; background: #fff; max-width: {}px; margin: 32px auto; padding: 0 16px; overflow-wrap: break-word; }}
img {{ display: block; width: calc(100% + 32px); margin: 16px -16px; }}
section {{ overflow-x: auto; break-inside: avoid; }}
.text, .finding {{ overflow-wrap: anywhere; }}
.command {{ padding: 8px; }}{}</style>
</head>
<body>
)",
                                   htmlEscaped(report.title), Report::width, reportStyle());
    html += reportOpening(report);
    // As images of their own, pictures share no ids or styles with the page or with each other.
    const std::vector<QByteArray> images = imageUrls(report.pictures);
    const auto addPictures = [&](std::size_t begin, std::size_t end) {
        for (std::size_t index = begin; index < end; ++index)
            html += fmt::format("<img alt=\"{}\" src=\"{}\">\n",
                                htmlEscaped(report.pictures[index].title.toStdString()), images[index].toStdString());
    };
    addPictures(0, report.timelinePictures);
    for (const std::string &table : reportTables(report))
        html += "<section>\n" + table + "</section>\n";
    addPictures(report.timelinePictures, images.size());
    return html + reportClosing(report, file) + "</body>\n</html>\n";
}

} // namespace corelane
