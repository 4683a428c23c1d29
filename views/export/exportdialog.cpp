#include "views/export/exportdialog.h"

#include "core/analysis/schedule/sweeptable.h"
#include "core/base/limits.h"
#include "models/base/freedbyworker.h"
#include "models/base/qtext.h"
#include "views/window/appearance.h"
#include "views/window/filedialogs.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFontDatabase>
#include <QLabel>
#include <QPainter>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScreen>
#include <QSpinBox>
#include <fmt/format.h>

#include <cmath>

namespace corelane {
namespace {

/// `room` is in device pixels, of which `ratio` make one.
QImage previewOf(const Picture &picture, QSize room, double ratio)
{
    const QSize size = picture.size();
    const QSize shown = size.scaled(room.boundedTo(size * ratio), Qt::KeepAspectRatio).expandedTo({1, 1});
    // Drawn at full size, or more for a dense screen, and then shrunk, unless that would take a huge image.
    const double scale = std::min(std::ceil(ratio), 3.0 * shown.width() / size.width());
    QImage image((size * scale).expandedTo({1, 1}), QImage::Format_RGB32);
    {
        QPainter painter(&image);
        painter.scale(scale, scale);
        picture.paint(painter);
    }
    image = image.scaled(shown, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    image.setDevicePixelRatio(ratio);
    return image;
}

} // namespace

PictureRequest pictureRequestOf(Session &session)
{
    return {.query = session.query(),
            .against = session.against(),
            .timeline = session.viewport().options(),
            .zoom = session.viewState().zoom,
            .load = session.document().loadOptions()};
}

ExportDialog::ExportDialog(Session &session, std::string_view firstChoice, QWidget *parent)
    : QDialog(parent), m_session(session), m_view(new QComboBox), m_format(new QComboBox), m_theme(new QComboBox),
      m_width(new QSpinBox), m_height(new QSpinBox), m_preview(makePlainLabel({})), m_command(new QPlainTextEdit)
{
    setWindowTitle(tr("Export a picture"));
    for (const PictureKind &picture : Registered<PictureKind>::all()) {
        if (picture.whyUnavailable(session.query()).empty())
            m_view->addItem(toQString(picture.title), toQString(picture.name));
    }
    m_view->setCurrentIndex(std::max(m_view->findData(toQString(firstChoice)), 0));
    m_format->setObjectName("exportFormat");
    m_format->addItems({"PNG", "SVG", "PDF"});
    m_theme->addItems({tr("Light"), tr("Dark")});
    m_width->setRange(PictureRequest::leastSide, limits::exportPixels);
    m_width->setValue(PictureRequest::defaultWidth);
    m_height->setRange(PictureRequest::leastSide - 1, limits::exportPixels);
    m_height->setSpecialValueText(tr("As needed"));
    m_preview->setAlignment(Qt::AlignCenter);
    m_preview->setFrameShape(QFrame::StyledPanel);
    m_preview->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_command->setObjectName("exportCommand");
    m_command->setReadOnly(true);
    m_command->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_command->setFixedHeight(fontMetrics().height() * 4);

    auto *choices = new QHBoxLayout;
    for (const auto &[label, field] : std::initializer_list<std::pair<QString, QWidget *>>{{tr("View"), m_view},
                                                                                           {tr("Format"), m_format},
                                                                                           {tr("Width"), m_width},
                                                                                           {tr("Height"), m_height},
                                                                                           {tr("Theme"), m_theme}}) {
        choices->addWidget(new QLabel(label));
        choices->addWidget(field);
        choices->addSpacing(10);
    }
    choices->addStretch();
    auto *buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    m_save = buttons->addButton(tr("Save…"), QDialogButtonBox::AcceptRole);
    auto *layout = new QVBoxLayout(this);
    layout->addLayout(choices);
    layout->addWidget(m_preview, 1);
    layout->addWidget(new QLabel(tr("The same picture from the command line:")));
    layout->addWidget(m_command);
    layout->addWidget(buttons);
    resize(QSize(980, 680).boundedTo(screen()->availableSize() * 0.9));

    for (const QComboBox *box : {m_view, m_format, m_theme})
        connect(box, &QComboBox::currentIndexChanged, this, &ExportDialog::prepare);
    for (QSpinBox *box : {m_width, m_height}) {
        box->setKeyboardTracking(false);
        box->setSingleStep(100);
        connect(box, &QSpinBox::valueChanged, this, &ExportDialog::prepare);
    }
    for (const LatestJob *job : {&m_job, &m_previewing})
        connect(job, &LatestJob::failed, m_preview, &QLabel::setText);
    connect(&m_job, &LatestJob::failed, this, [this] { setSaving(false); });
    m_previewDelay.setSingleShot(true);
    m_previewDelay.setInterval(100);
    connect(&m_previewDelay, &QTimer::timeout, this, &ExportDialog::showPreview);
    connect(buttons, &QDialogButtonBox::accepted, this, &ExportDialog::save);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    prepare();
}

const PictureKind &ExportDialog::kind() const
{
    return *Registered<PictureKind>::find(m_view->currentData().toString().toStdString());
}

PictureRequest ExportDialog::request() const
{
    PictureRequest wanted = pictureRequestOf(m_session);
    if (kind().follows == PictureKind::Follows::Selection && !wanted.against)
        wanted.query = m_session.selection().focusQuery();
    if (kind().follows == PictureKind::Follows::CurrentName && wanted.query.options.name.empty())
        wanted.query.options.name = m_session.selection().currentName();
    // Spelt out, since on the command line the simulation's own `--cores` would make a sweep of one point.
    if (kind().sweepsCores) {
        const std::set<std::int64_t> counts = sweptCoreCounts(wanted.query);
        wanted.query.options.sweepCores.assign(counts.begin(), counts.end());
        wanted.query.choice.whatIf.cores = 0;
    }
    if (kind().follows != PictureKind::Follows::Timeline) {
        wanted.zoom.reset();
        // The offset also decides B's range.
        wanted.timeline = {.compareOffset = wanted.timeline.compareOffset};
    }
    wanted.theme = m_theme->currentIndex() == 0 ? Theme::light() : Theme::dark();
    wanted.width = m_width->value();
    wanted.height = m_height->value() < PictureRequest::leastSide ? 0 : m_height->value();
    return wanted;
}

QString ExportDialog::suggestedName() const
{
    return toQString(kind().name) + "." + m_format->currentText().toLower();
}

void ExportDialog::prepare()
{
    m_previewing.cancel();
    m_picture.reset();
    m_save->setEnabled(false);
    m_preview->setText(m_view->count() == 0 ? tr("This input has nothing to draw.") : tr("Working…"));
    if (m_view->count() == 0)
        return;
    const PictureRequest wanted = request();
    std::vector<std::string> words{"corelane", "export", std::string(kind().name)};
    std::ranges::move(argumentsFor(wanted), std::back_inserter(words));
    if (!wanted.query.options.sweepCores.empty())
        words.insert(words.end(), {"--cores", fmt::to_string(fmt::join(wanted.query.options.sweepCores, ","))});
    words.insert(words.end(), {"-o", suggestedName().toStdString()});
    const bool needsView = !wanted.timeline.marks.empty() || !wanted.timeline.folds.empty()
        || wanted.timeline.foldsThreads || wanted.timeline.pathTarget
        || std::ranges::any_of(wanted.timeline.pins, [](const TrackId &pin) { return pin.kind != TrackKind::Thread; });
    m_command->setPlainText(
        toQString(shellCommand(words))
        + (needsView ? tr("\n# For the marks, folds and other lanes, use File > Save view and add --view FILE.")
                     : QString()));
    m_job.start([&chosen = kind(), wanted](const Job &job) { return preparePicture(chosen, wanted, job); },
                [this](Picture picture) {
                    m_picture = freedByWorker(std::make_shared<Picture>(std::move(picture)));
                    m_save->setEnabled(true);
                    showPreview();
                });
}

void ExportDialog::showPreview()
{
    if (!m_picture || m_job.isRunning())
        return;
    const QSize room = (m_preview->size() - QSize(8, 8)) * devicePixelRatioF();
    m_previewing.start([picture = m_picture, room,
                        ratio = devicePixelRatioF()](const Job & /*job*/) { return previewOf(*picture, room, ratio); },
                       [this](QImage preview) { m_preview->setPixmap(QPixmap::fromImage(std::move(preview))); });
}

void ExportDialog::resizeEvent(QResizeEvent *event)
{
    QDialog::resizeEvent(event);
    m_previewDelay.start();
}

void ExportDialog::save()
{
    const auto file =
        askForOutput(*this, windowTitle(), suggestedName(),
                     QString("%1 (*.%2)").arg(m_format->currentText(), m_format->currentText().toLower()));
    if (!file || !m_picture)
        return;
    const auto write = [file = *file, picture = m_picture, guard = m_session.saver().overwriteGuard()](const Job &job) {
        guard(file);
        savePicture(*picture, pictureFormatOf(file), file, job);
        return toQString(file.string());
    };
    m_previewing.cancel();
    m_preview->setText(tr("Saving…"));
    setSaving(true);
    m_job.start(write, [this](const QString &name) {
        setSaving(false);
        Q_EMIT m_session.saved(name);
        accept();
    });
}

/// Another choice would start another picture in place of the save.
void ExportDialog::setSaving(bool isSaving)
{
    for (QWidget *field : std::initializer_list<QWidget *>{m_view, m_format, m_theme, m_width, m_height})
        field->setEnabled(!isSaving);
    m_save->setEnabled(!isSaving && m_picture);
}

} // namespace corelane
