#pragma once

#include "core/base/registry.h"
#include "core/import/format.h"
#include "core/query/query.h"
#include "models/base/theme.h"
#include "models/document/viewstate.h"

#include <QByteArray>
#include <QFont>
#include <QRect>

class QPainter;

namespace corelane {

struct PictureRequest {
    static constexpr int defaultWidth = 1600;
    static constexpr int leastSide = 200;

    Query query;
    /// What `query` (A) is compared with (B).
    std::optional<Query> against;
    Theme theme = Theme::light();
    int width = defaultWidth;
    /// 0 means what the view needs.
    int height = 0;
    /// The most that a timeline takes without a `height`.
    int tallest = 2400;
    TimelineOptions timeline;
    /// The time that the timeline shows. Unset means the query's range.
    std::optional<Span> zoom;
    /// How the inputs were read, for the command that reproduces the picture.
    LoadOptions load;

    /// What the picture's margins leave to its `Drawing`.
    [[nodiscard]] int drawingWidth() const;
};

/// The paths and options that ask the same of `corelane export`, marks and folds aside.
[[nodiscard]] std::vector<std::string> argumentsFor(const PictureRequest &request);

/// A view whose analysis is done. `paint` owns what it draws, and may run on several workers at once.
struct Drawing {
    std::function<void(QPainter &painter, const QRect &area)> paint;
    int preferredHeight = 560;
    /// What a reader must know to trust it; printed underneath.
    std::vector<std::string> notes;
    /// It shows nothing, or one bar, so a report leaves it out.
    bool isTrivial = false;
};

/// A view that can be exported. Registering one makes it a `corelane export`, and offers it in the window and reports.
struct PictureKind {
    /// What it shows of the window's state, besides the query.
    enum class Follows : std::uint8_t { Nothing, Timeline, Selection, CurrentName };

    std::string_view name;
    std::string_view title;
    int order = 0;
    /// As `TableKind::whyUnavailable`.
    std::string (*whyUnavailable)(const Query &query) = nullptr;
    /// May run on a worker, so it makes no widget.
    Drawing (*prepare)(const PictureRequest &request, const Job &job) = nullptr;
    Follows follows = Follows::Nothing;
    /// As `TableKind::sweepsCores`.
    bool sweepsCores = false;
};

/// A drawing in its frame: title and caption above, notes below.
struct Picture {
    Drawing drawing;
    QString title;
    QString caption;
    Theme theme;
    int width = 0;
    int height = 0;

    [[nodiscard]] QSize size() const;
    /// Fills `size()` from the painter's origin.
    void paint(QPainter &painter) const;
};

/// The font that a `Drawing` finds set on its painter.
[[nodiscard]] QFont drawingFont();

enum class PictureFormat { Png, Svg, Pdf };

/// Throws `UsageError` for any other ending.
[[nodiscard]] PictureFormat pictureFormatOf(const std::filesystem::path &file);
/// Throws `Error` if the input lacks what the view needs.
[[nodiscard]] Picture preparePicture(const PictureKind &kind, const PictureRequest &request, const Job &job);
[[nodiscard]] QByteArray encodePicture(const Picture &picture, PictureFormat format);
void savePicture(const Picture &picture, PictureFormat format, const std::filesystem::path &file, const Job &job = {});

} // namespace corelane
