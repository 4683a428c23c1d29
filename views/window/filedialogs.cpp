#include "views/window/filedialogs.h"

#include <QFileDialog>

namespace corelane {

std::optional<std::filesystem::path> askForOutput(QWidget &parent, const QString &title, const QString &name,
                                                  const QString &filters)
{
    // Not of `parent` itself: a panel is deleted when its trace fails to load, which can happen meanwhile.
    QFileDialog chooser(parent.window(), title, name, filters);
    chooser.setAcceptMode(QFileDialog::AcceptSave);
    chooser.setDefaultSuffix(QFileInfo(name).suffix());
    QObject::connect(&chooser, &QFileDialog::filterSelected, &chooser, [&chooser](const QString &filter) {
        chooser.setDefaultSuffix(filter.section('.', -1).chopped(1));
    });
    if (chooser.exec() != QDialog::Accepted)
        return std::nullopt;
    return chooser.selectedFiles().front().toStdString();
}

void locateBinary(QWidget &parent, Session &session)
{
    const QString file = QFileDialog::getOpenFileName(parent.window(), QObject::tr("Locate the executable or library"));
    if (!file.isEmpty())
        session.document().addBinary(file.toStdString());
}

} // namespace corelane
