#include "views/window/commandpalette.h"

#include "core/analysis/findings/findings.h"
#include "core/analysis/schedule/processes.h"
#include "core/query/tablekind.h"
#include "models/base/freedbyworker.h"
#include "models/base/qtext.h"

#include <QKeyEvent>
#include <QLineEdit>
#include <QListWidget>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QVBoxLayout>

namespace corelane {
namespace {

using PaletteCommands = std::vector<CommandPalette::Command>;

/// `session` is only kept for the commands, which run on the window's thread.
PaletteCommands withTraceCommands(PaletteCommands commands, Session *session, const Query &query, const Job &job)
{
    for (const Finding &finding : hasCores(query) ? findingsOf(query, job) : std::vector<Finding>())
        commands.push_back(
            {CommandPalette::tr("Finding"), toQString(finding.brief), {}, [session, evidence = finding.evidence] {
                 session->selection().reveal(evidence);
             }});
    const std::vector<ProcessTotals> processes = busiestProcesses({query.trace, query.choice, query.schedule}, job);
    for (const ProcessTotals &row : processes)
        commands.push_back({CommandPalette::tr("Only process"),
                            toQString(row.process.name + " " + std::to_string(row.process.pid)),
                            row.running > 0 ? toQString(formatDuration(row.running, query.axis())) : "",
                            [session, threads = row.threads] { session->setThreadFilter(threads); }});
    for (ThreadIndex thread = 0; thread < query.trace->threads.size(); ++thread)
        commands.push_back(
            {CommandPalette::tr("Thread"), toQString(labelOf(query.trace->threads[thread])), {}, [session, thread] {
                 if (!session->query().includes(thread))
                     session->setThreadFilter(std::nullopt);
                 session->selection().goTo({.threads = {thread}});
             }});
    return commands;
}

/// Those that hold every word, with the ones that start with the typed text first.
PaletteCommands commandsMatching(const PaletteCommands &commands, const QString &typed, const Job &job)
{
    constexpr std::size_t mostShown = 200;
    const QStringList words = QString(typed).replace(": ", " ").split(' ', Qt::SkipEmptyParts);
    std::array<PaletteCommands, 2> found;
    for (const CommandPalette::Command &command : commands) {
        job.checkStop();
        PaletteCommands &list = found.at(command.text.startsWith(typed, Qt::CaseInsensitive) ? 0 : 1);
        if (list.size() < mostShown && std::ranges::all_of(words, [&](const QString &word) {
                return command.text.contains(word, Qt::CaseInsensitive)
                    || command.kind.contains(word, Qt::CaseInsensitive);
            }))
            list.push_back(command);
    }
    std::ranges::move(found.back(), std::back_inserter(found.front()));
    return std::move(found.front());
}

class HintDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        QStyledItemDelegate::paint(painter, option, index);
        painter->setPen(option.palette.color(
            option.state.testFlag(QStyle::State_Selected) ? QPalette::HighlightedText : QPalette::PlaceholderText));
        painter->drawText(option.rect.adjusted(0, 0, -8, 0), Qt::AlignRight | Qt::AlignVCenter,
                          index.data(Qt::UserRole).toString());
    }
};

} // namespace

CommandPalette::CommandPalette(Session &session, std::vector<Command> commands, QWidget *parent)
    : QDialog(parent, Qt::Popup), m_text(new QLineEdit), m_list(new QListWidget),
      m_commands(std::make_shared<const PaletteCommands>(std::move(commands)))
{
    setAttribute(Qt::WA_DeleteOnClose);
    m_text->setPlaceholderText(tr("An action, table, finding, process or thread"));
    m_list->setFocusPolicy(Qt::NoFocus);
    m_list->setItemDelegate(new HintDelegate(m_list));
    m_list->setSpacing(2);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 6, 6, 6);
    layout->addWidget(m_text);
    layout->addWidget(m_list);
    resize(90 * fontMetrics().averageCharWidth(), 26 * fontMetrics().height());
    move(parent->mapToGlobal(QPoint((parent->width() - width()) / 2, 2 * fontMetrics().height())));
    m_text->setFocus();

    connect(m_text, &QLineEdit::textChanged, this, &CommandPalette::search);
    connect(m_text, &QLineEdit::returnPressed, this, &CommandPalette::runCurrent);
    connect(m_list, &QListWidget::itemClicked, this, &CommandPalette::runCurrent);
    // The commands name threads of this trace.
    connect(&session, &Session::dataChanged, this, &QDialog::close);
    search();
    if (!session.query().trace)
        return;
    const auto list = [given = m_commands, owner = &session, query = session.query()](const Job &job) {
        return freedByWorker(std::make_shared<PaletteCommands>(withTraceCommands(*given, owner, query, job)));
    };
    m_listing.start(list, [this](std::shared_ptr<const PaletteCommands> all) {
        m_commands = std::move(all);
        search();
    });
}

void CommandPalette::search()
{
    const auto find = [commands = m_commands, typed = m_text->text().trimmed()](const Job &job) {
        return commandsMatching(*commands, typed, job);
    };
    m_searching.start(find, [this](PaletteCommands matches) {
        m_matches = std::move(matches);
        m_list->clear();
        for (const Command &command : m_matches)
            (new QListWidgetItem(command.kind + ": " + command.text, m_list))->setData(Qt::UserRole, command.hint);
        m_list->setCurrentRow(0);
        if (std::exchange(m_runsWhenFound, false))
            runCurrent();
    });
}

void CommandPalette::runCurrent()
{
    m_runsWhenFound = m_searching.isRunning() || (m_matches.empty() && m_listing.isRunning());
    if (m_runsWhenFound || m_list->currentRow() < 0)
        return;
    // A command may open a dialog, whose event loop would delete this one under it.
    QMetaObject::invokeMethod(parent(), m_matches[std::size_t(m_list->currentRow())].run, Qt::QueuedConnection);
    close();
}

/// A popup has no frame of its own.
void CommandPalette::paintEvent(QPaintEvent * /*event*/)
{
    QPainter painter(this);
    painter.setPen(palette().color(QPalette::PlaceholderText));
    painter.drawRect(rect().adjusted(0, 0, -1, -1));
}

void CommandPalette::keyPressEvent(QKeyEvent *event)
{
    static const std::map<int, int> steps{
        {Qt::Key_Up, -1}, {Qt::Key_Down, 1}, {Qt::Key_PageUp, -10}, {Qt::Key_PageDown, 10}};
    if (steps.contains(event->key()) && m_list->count() > 0)
        m_list->setCurrentRow(std::clamp(m_list->currentRow() + steps.at(event->key()), 0, m_list->count() - 1));
    else
        QDialog::keyPressEvent(event);
}

} // namespace corelane
