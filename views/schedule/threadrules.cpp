#include "views/schedule/threadrules.h"

#include "core/base/error.h"
#include "core/scheduler/optionlist.h"
#include "models/base/qtext.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QTableWidget>
#include <fmt/format.h>

namespace corelane {
namespace {

enum RuleColumn { RuleThread, RulePriority, RuleCores };

/// Makes a label only when it is shown.
class ThreadLabels final : public QAbstractListModel {
public:
    ThreadLabels(std::shared_ptr<const Trace> trace, QObject *parent)
        : QAbstractListModel(parent), m_trace(std::move(trace))
    {
    }

    [[nodiscard]] int rowCount(const QModelIndex &parent) const override
    {
        return m_trace && !parent.isValid() ? int(m_trace->threads.size()) : 0;
    }

    [[nodiscard]] QVariant data(const QModelIndex &index, int role) const override
    {
        return index.isValid() && role == Qt::DisplayRole
            ? toQString(labelOf(m_trace->threads[std::size_t(index.row())]))
            : QVariant();
    }

private:
    std::shared_ptr<const Trace> m_trace;
};

QString anyCoreText()
{
    return ThreadRules::tr("any");
}

} // namespace

ThreadRules::ThreadRules(Session &session, QWidget *parent)
    : QWidget(parent), m_session(session), m_threads(new QComboBox), m_rules(new QTableWidget(0, 3)),
      m_remove(new QPushButton(tr("Remove"))), m_problem(new QLabel)
{
    m_threads->setAccessibleName(tr("Thread"));
    m_threads->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    auto *add = new QPushButton(tr("Add"));
    add->setObjectName("addRule");
    m_rules->setHorizontalHeaderLabels({tr("Thread"), tr("Priority"), tr("Cores")});
    m_rules->horizontalHeaderItem(RulePriority)->setToolTip(tr("A higher priority runs first"));
    m_rules->horizontalHeaderItem(RuleCores)->setToolTip(tr("Where the thread may run, such as 0,2-3"));
    m_rules->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    m_rules->verticalHeader()->hide();
    m_rules->setSelectionMode(QAbstractItemView::SingleSelection);
    m_rules->setEditTriggers(QAbstractItemView::AllEditTriggers);
    m_rules->setFixedHeight(8 * fontMetrics().height());
    m_problem->setTextFormat(Qt::PlainText);
    m_problem->setWordWrap(true);
    m_problem->hide();

    auto *controls = new QHBoxLayout;
    controls->addWidget(m_threads, 1);
    controls->addWidget(add);
    controls->addWidget(m_remove);
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addLayout(controls);
    layout->addWidget(m_rules);
    layout->addWidget(m_problem);
    layout->addStretch();

    connect(add, &QPushButton::clicked, this, &ThreadRules::addRule);
    connect(m_remove, &QPushButton::clicked, this, &ThreadRules::removeRule);
    connect(m_rules, &QTableWidget::cellChanged, this, &ThreadRules::editRule);
    connect(m_rules, &QTableWidget::currentCellChanged, this, [this](int row) { m_remove->setEnabled(row >= 0); });
    connect(&session, &Session::dataChanged, this, &ThreadRules::listThreads);
    connect(&session, &Session::selectionChanged, this, &ThreadRules::followSelection);
    connect(&session, &Session::choiceChanged, this, &ThreadRules::showRules);
    listThreads();
    showRules();
}

void ThreadRules::listThreads()
{
    const std::shared_ptr<const Trace> &trace = m_session.query().trace;
    if (trace && trace == m_listed.lock())
        return;
    m_listed = trace;
    // The box deletes the model that it had.
    m_threads->setModel(new ThreadLabels(trace && trace->schedulingEvents ? trace : nullptr, m_threads));
}

void ThreadRules::followSelection()
{
    if (!m_session.selection().current().threads.empty())
        m_threads->setCurrentIndex(int(m_session.selection().current().threads.front()));
}

/// Items are reused, since this also runs while one of them reports its own change.
void ThreadRules::showRules()
{
    const SchedulerOptions &options = m_session.choice().options;
    std::map<TargetId, std::pair<int, QString>> rules;
    for (const auto &[tid, priority] : options.priorities)
        rules[tid] = {priority, anyCoreText()};
    for (const auto &[tid, cores] : options.bindings)
        rules[tid].second = QString::fromStdString(fmt::to_string(fmt::join(cores, ",")));

    const QSignalBlocker quiet(m_rules);
    m_rules->setRowCount(int(rules.size()));
    int row = 0;
    for (const auto &[tid, rule] : rules) {
        const std::array<QVariant, 3> values{QString::number(tid), rule.first, rule.second};
        for (const int column : {RuleThread, RulePriority, RuleCores}) {
            if (!m_rules->item(row, column))
                m_rules->setItem(row, column, new QTableWidgetItem);
            m_rules->item(row, column)->setData(Qt::EditRole, values[column]);
        }
        m_rules->item(row++, RuleThread)->setFlags(Qt::ItemIsEnabled | Qt::ItemIsSelectable);
    }
    m_remove->setEnabled(m_rules->currentRow() >= 0);
    m_problem->hide();
}

TargetId ThreadRules::tidAt(int row) const
{
    return m_rules->item(row, RuleThread)->text().toLongLong();
}

void ThreadRules::addRule()
{
    if (m_threads->currentIndex() < 0)
        return;
    const TargetId tid = m_session.query().trace->threads[m_threads->currentIndex()].tid;
    SchedulerOptions options = m_session.choice().options;
    options.priorities.try_emplace(tid, 0);
    m_session.setChoice({ScheduleKind::Simulated, options});
    for (int row = 0; row < m_rules->rowCount(); ++row) {
        if (tidAt(row) == tid)
            m_rules->setCurrentCell(row, RuleThread);
    }
}

void ThreadRules::removeRule()
{
    SchedulerOptions options = m_session.choice().options;
    const TargetId tid = tidAt(m_rules->currentRow());
    options.priorities.erase(tid);
    options.bindings.erase(tid);
    m_session.setChoice({ScheduleKind::Simulated, options});
}

void ThreadRules::editRule(int row)
{
    SchedulerOptions options = m_session.choice().options;
    const TargetId tid = tidAt(row);
    options.priorities[tid] = m_rules->item(row, RulePriority)->data(Qt::EditRole).toInt();
    const QString cores = m_rules->item(row, RuleCores)->text().trimmed();
    try {
        options.bindings.erase(tid);
        if (!cores.isEmpty() && cores != anyCoreText())
            options.bindings.emplace(tid, parseCoreList(cores.toStdString()));
    } catch (const UsageError &error) {
        showRules();
        m_problem->setText(toQString(error.what()));
        m_problem->show();
        return;
    }
    m_session.setChoice({ScheduleKind::Simulated, options});
    showRules();
}

} // namespace corelane
