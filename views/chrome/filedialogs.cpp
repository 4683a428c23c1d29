#include "views/chrome/filedialogs.h"

#include <QFileDialog>

namespace corelane {

std::optional<std::filesystem::path> askForOutput(QWidget &parent, const QString &title, const QString &name,
                                                  const QString &filters)
{
    QFileDialog chooser(&parent, title, name, filters);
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
    const QString file = QFileDialog::getOpenFileName(&parent, QObject::tr("Locate the executable or library"));
    if (!file.isEmpty())
        session.addBinary(file.toStdString());
}

} // namespace corelane
