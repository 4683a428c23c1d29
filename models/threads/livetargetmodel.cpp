#include "models/threads/livetargetmodel.h"

#include "models/base/qtext.h"

namespace corelane {
namespace {

using LiveRow = std::array<QStandardItem *, LiveTargetModel::ColumnCount>;

void fillLiveRow(const LiveRow &row, const TargetUse &target)
{
    using Model = LiveTargetModel;
    const auto show = [&](Model::Column column, const QString &text, const QVariant &sortKey) {
        row[column]->setText(text);
        row[column]->setData(sortKey, Model::SortRole);
    };
    const bool isJob = target.kind == TargetKind::Job;
    const QString name = toQString(target.name);
    const QString id = isJob ? QString("job") : QString::number(target.id);
    // A command line may run to megabytes.
    const std::string_view detail = std::string_view(target.detail).substr(0, 1000);
    show(Model::Name, name, name.toCaseFolded());
    show(Model::Id, id, qint64(isJob ? 0 : target.id));
    show(Model::Cpu, QString::number(qRound(target.cores * 100)) + '%', target.cores);
    show(Model::Detail, toQString(detail), toQString(detail));
    row[Model::Detail]->setToolTip(detail.empty() ? QString() : "<p>" + toHtml(detail) + "</p>");
    row[Model::Name]->setData(QStringList{name, id, toQString(detail)}.join(' '), Model::FilterRole);
    if (isJob)
        row[Model::Name]->setData(QByteArray::fromStdString(target.detail), Model::FolderRole);
}

LiveRow newLiveRow(const TargetUse &target)
{
    LiveRow row{};
    for (QStandardItem *&item : row) {
        item = new QStandardItem;
        item->setEditable(false);
    }
    row[LiveTargetModel::Name]->setData(int(target.kind), LiveTargetModel::KindRole);
    row[LiveTargetModel::Name]->setData(qint64(target.id), LiveTargetModel::IdRole);
    for (const int column : {LiveTargetModel::Id, LiveTargetModel::Cpu})
        row[column]->setTextAlignment(Qt::AlignRight | Qt::AlignVCenter);
    return row;
}

void mergeLiveRows(QStandardItem &parent, std::span<const TargetUse> targets)
{
    const auto update = [](const LiveRow &row, const TargetUse &target) {
        fillLiveRow(row, target);
        // The only thread of a process would repeat its row.
        const bool isLone = target.kind == TargetKind::Process && target.children.size() == 1;
        mergeLiveRows(*row.front(), isLone ? std::span<const TargetUse>() : target.children);
    };
    std::map<std::pair<TargetKind, TargetId>, const TargetUse *> unlisted;
    for (const TargetUse &target : targets)
        unlisted[{target.kind, target.id}] = &target;
    for (int index = parent.rowCount() - 1; index >= 0; --index) {
        LiveRow row{};
        for (int column = 0; column < LiveTargetModel::ColumnCount; ++column)
            row[column] = parent.child(index, column);
        const auto found = unlisted.extract({TargetKind(row.front()->data(LiveTargetModel::KindRole).toInt()),
                                             row.front()->data(LiveTargetModel::IdRole).toLongLong()});
        if (found)
            update(row, *found.mapped());
        else
            parent.removeRow(index);
    }
    for (const auto &[key, target] : unlisted) {
        const LiveRow row = newLiveRow(*target);
        update(row, *target);
        parent.appendRow(QList(row.begin(), row.end()));
    }
}

} // namespace

LiveTargetModel::LiveTargetModel(SystemRoots roots, QObject *parent)
    : QStandardItemModel(parent), m_roots(std::move(roots))
{
    setHorizontalHeaderLabels({"Name", "ID", "CPU", "Command or folder"});
    horizontalHeaderItem(Cpu)->setToolTip("100% is one core");
    for (const int column : {Id, Cpu})
        horizontalHeaderItem(column)->setTextAlignment(Qt::AlignRight | Qt::AlignVCenter);
}

void LiveTargetModel::refresh()
{
    if (m_job.isRunning())
        return;
    using Result = std::pair<std::shared_ptr<const Snapshot>, std::vector<TargetUse>>;
    m_job.start(
        [roots = m_roots, previous = m_previous](const Job &job) {
            const auto now = std::make_shared<const Snapshot>(snapshotSystem(roots, job));
            return Result(now, targetUse(previous ? *previous : *now, *now));
        },
        [this](const Result &result) {
            m_previous = result.first;
            Q_EMIT aboutToRefresh();
            mergeLiveRows(*invisibleRootItem(), result.second);
            Q_EMIT refreshed();
        });
}

RecordTarget LiveTargetModel::targetAt(const QModelIndex &index)
{
    const QModelIndex first = index.siblingAtColumn(Name);
    const auto kind = TargetKind(first.data(KindRole).toInt());
    if (kind == TargetKind::Job)
        return RunningJob{first.data(FolderRole).toByteArray().toStdString()};
    return RunningProcess{(kind == TargetKind::Thread ? first.parent() : first).data(IdRole).toLongLong()};
}

} // namespace corelane
