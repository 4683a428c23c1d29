#include "views/profile/profilepanel.h"

#include "core/analysis/profile/queryprofile.h"
#include "models/base/qtext.h"
#include "views/panels/statusline.h"
#include "views/window/filedialogs.h"

#include <QBoxLayout>
#include <QPushButton>

namespace corelane {

ProfilePanel::ProfilePanel(Session &session)
    : Panel(session), m_scope(new StatusLine(this)), m_locate(new QPushButton(tr("Locate binary…"), this))
{
    m_scope->watch(m_job);
    m_locate->hide();
    connect(&session, &Session::selectionChanged, this, &ProfilePanel::markStale);
    connect(m_locate, &QAbstractButton::clicked, this, [this] { locateBinary(*this, this->session()); });
}

void ProfilePanel::addScopeTo(QBoxLayout &row)
{
    row.addWidget(m_scope, 1);
    row.addWidget(m_locate);
}

void ProfilePanel::layOutAboveScope(QWidget *content)
{
    auto *row = new QHBoxLayout;
    row->setContentsMargins(4, 0, 4, 2);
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
    compute(query, against);
    m_inspecting.start([query](const Job &job) { return profileOf(query, job); },
                       [this, scopeText](const std::shared_ptr<const Profile> &profile) {
                           m_scope->setLine(valueUnitOf(*profile) == Unit::Count
                                                ? scopeText + tr("  ·  counting %1").arg(toQString(profile->unit))
                                                : scopeText);
                           offerToLocate(profile->missingModules);
                       });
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
