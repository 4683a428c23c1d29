#include "views/profile/profilepanel.h"

#include "core/analysis/profile/queryprofile.h"
#include "core/query/tablekind.h"
#include "models/base/qtext.h"
#include "views/panels/statusline.h"
#include "views/window/filedialogs.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <fmt/format.h>

namespace corelane {

ProfilePanel::ProfilePanel(Session &session)
    : Panel(session), m_event(new QComboBox(this)), m_label(new QComboBox(this)), m_scope(new StatusLine(this)),
      m_locate(new QPushButton(tr("Locate binary…"), this))
{
    m_scope->watch(m_job);
    m_locate->hide();
    m_event->setObjectName("event");
    m_event->setToolTip(tr("The event or sample type that counts"));
    m_label->setObjectName("label");
    m_label->setToolTip(tr("Only the samples with this label"));
    m_label->setMaximumWidth(40 * fontMetrics().averageCharWidth());
    for (QComboBox *chooser : {m_event, m_label}) {
        chooser->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        chooser->hide();
    }
    connect(m_event, &QComboBox::activated, this, [this](int index) {
        setOption(&AnalysisOptions::event,
                  index == 0 && this->session().query().trace->defaultProfile()
                      ? std::string()
                      : m_event->itemData(index).toByteArray().toStdString());
    });
    connect(m_label, &QComboBox::activated, this,
            [this] { setOption(&AnalysisOptions::labels, m_label->currentData().value<std::vector<std::string>>()); });
    connect(&session, &Session::selectionChanged, this, &ProfilePanel::markStale);
    connect(m_locate, &QAbstractButton::clicked, this, [this] { locateBinary(*this, this->session()); });
}

void ProfilePanel::addScopeTo(QBoxLayout &row)
{
    row.addWidget(m_event);
    row.addWidget(m_label);
    row.addWidget(m_scope, 1);
    row.addWidget(m_locate);
}

void ProfilePanel::layOutAboveScope(QWidget *content)
{
    auto *row = new QHBoxLayout;
    row->setContentsMargins(4, 2, 4, 2);
    row->setSpacing(8);
    addScopeTo(*row);
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(content, 1);
    layout->addLayout(row);
}

void ProfilePanel::layOutBelowControls(std::initializer_list<QWidget *> controls, QWidget *content, QWidget *notes)
{
    auto *row = new QHBoxLayout;
    row->setSpacing(8);
    for (QWidget *control : controls)
        row->addWidget(control);
    addScopeTo(*row);
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 4, 4, 2);
    layout->setSpacing(4);
    layout->addLayout(row);
    layout->addWidget(content, 1);
    layout->addWidget(notes);
}

Query ProfilePanel::scope() const
{
    // The selection is only A's, and a part of A says nothing beside the whole of B.
    Query query = session().against() ? session().query() : session().selection().focusQuery();
    query.options.name.clear();
    // The chooser says which event counts, so the profile needs no note about that.
    if (query.trace && query.trace->profiles.size() > 1 && query.options.event.empty() && !session().against())
        query.options.event = query.trace->defaultProfile()->name;
    return query;
}

void ProfilePanel::computeAgain()
{
    m_last.forget();
    markStale();
}

void ProfilePanel::refresh()
{
    const Query query = scope();
    std::optional<Query> against = session().against();
    if (against)
        against->options = query.options;
    if (!whyNoProfile(query).empty() || !m_last.changesTo(query, against))
        return;
    const QString scopeText = describeScope(query);
    m_scope->setLine(scopeText);
    offerChoices(query);
    compute(query, against);
    m_inspecting.start([query](const Job &job) { return profileOf(query, job); },
                       [this, scopeText, query](const std::shared_ptr<const Profile> &profile) {
                           m_scope->setLine(
                               tr("Counting %1  ·  %2").arg(toQString(describeCounted(query, *profile)), scopeText));
                           offerToLocate(profile->missingModules);
                       });
}

void ProfilePanel::offerChoices(const Query &query)
{
    m_event->clear();
    for (const std::string &event : eventsOf(*query.trace)) {
        m_event->addItem(toQString(event), QByteArray::fromStdString(event));
        if (event == query.options.event)
            m_event->setCurrentIndex(m_event->count() - 1);
    }
    m_event->setVisible(m_event->count() > 1);

    Query unlabelled = query;
    unlabelled.options.labels.clear();
    const auto offer = [this, chosen = query.options.labels](const Table &labels) {
        constexpr std::size_t mostOffered = 200;
        const auto add = [this](const QString &text, const std::vector<std::string> &filter) {
            m_label->addItem(text, QVariant::fromValue(filter));
        };
        m_label->clear();
        add(tr("All labels"), {});
        if (!chosen.empty()) {
            add(toQString(fmt::to_string(fmt::join(chosen, ", "))), chosen);
            m_label->setCurrentIndex(1);
        }
        for (std::size_t row = 0; row < std::min(labels.rowCount, mostOffered); ++row) {
            const auto text = [&](std::string_view name) {
                return std::get<std::string>(labels.cell(row, *labels.findColumn(name)));
            };
            if (const std::vector filter{text("key") + '=' + text("value")}; filter != chosen)
                add(toQString(filter.front()), filter);
        }
        m_label->setVisible(m_label->count() > 1);
    };
    m_listingLabels.start([unlabelled](const Job &job) { return makeTable("labels", unlabelled, job); }, offer);
}

void ProfilePanel::offerToLocate(const std::vector<std::string> &modules)
{
    constexpr std::size_t mostListed = 12;
    QString list = tr("Functions have no names without:");
    for (const std::string &module : std::span(modules).first(std::min(modules.size(), mostListed)))
        list += "<br>" + toHtml(module);
    m_locate->setToolTip("<qt>" + list + "</qt>");
    m_locate->setVisible(!modules.empty());
}

QString ProfilePanel::describeScope(const Query &query) const
{
    const Trace &trace = *query.trace;
    const QString ending = session().against() ? tr(" (A, compared with B)") : "";
    if (trace.defaultProfile() && !trace.defaultProfile()->timed && !trace.defaultProfile()->samples.empty())
        return tr("The whole profile") + ending;
    QString threads = tr("All threads");
    if (query.threads)
        threads = toQString(query.threads->size() == 1 ? "Thread " + labelOf(trace.threads[query.threads->front()])
                                                       : formatCount(std::ssize(*query.threads), "thread"));
    if (!query.range)
        return threads + tr(", the whole trace") + ending;
    const QString kind = session().query().range ? tr("the range") : tr("the selection");
    return tr("%1, during %2: %3").arg(threads, kind, toQString(describeSpan(query, query.span()))) + ending;
}

} // namespace corelane
