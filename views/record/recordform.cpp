#include "views/record/recordform.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/perf/mappedcode.h"
#include "views/record/targetpicker.h"

#include <QRegularExpression>
#include <QtWidgets>

namespace corelane {
namespace {

constexpr auto rememberedCommand = "record/command";
constexpr auto rememberedFolder = "record/folder";

/// Kept only while Corelane runs, since a variable may hold a secret.
QString &variablesLastUsed()
{
    static QString variables;
    return variables;
}

/// A row of `form` whose button puts what `choose` returns into the field.
void addBrowsableRow(QFormLayout &form, const QString &title, QLineEdit *field, const std::function<QString()> &choose)
{
    auto *button = new QPushButton("Browse…");
    button->setAutoDefault(false);
    QObject::connect(button, &QPushButton::clicked, field, [field, choose] {
        if (const QString chosen = choose(); !chosen.isEmpty())
            field->setText(chosen);
    });
    auto *label = new QLabel(title);
    label->setBuddy(field);
    auto *row = new QHBoxLayout;
    row->addWidget(field);
    row->addWidget(button);
    form.addRow(label, row);
}

std::filesystem::path pathTypedIn(const QLineEdit &field)
{
    const QString text = field.text();
    return (text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text).toStdString();
}

} // namespace

RecordForm::RecordForm(RecordRequest defaults, QWidget *parent)
    : QWidget(parent), m_defaults(std::move(defaults)), m_tabs(new QTabWidget),
      m_command(new QLineEdit(QSettings().value(rememberedCommand).toString())),
      m_folder(new QLineEdit(QSettings().value(rememberedFolder, QDir::currentPath()).toString())),
      m_variables(new QLineEdit(variablesLastUsed())), m_picker(new TargetPicker(m_defaults.roots)),
      m_duration(new QDoubleSpinBox), m_stacks(new QComboBox), m_output(new QLineEdit), m_rows(new QFormLayout)
{
    m_tabs->addTab(makeCommandPage(), "A &new command");
    m_tabs->addTab(m_picker, "A &running process or job");
    m_duration->setRange(0, 86'400);
    m_duration->setDecimals(1);
    m_duration->setSuffix(" s");
    m_duration->setSpecialValueText("Until it ends or you stop");
    m_output->setObjectName("output");
    suggestOutput();

    m_rows->addRow("&Duration:", m_duration);
    m_stacks->addItem("Copy the stack: works for any build", "dwarf");
    m_stacks->addItem("Follow frame pointers: smaller, for Go, Java, Node or -fno-omit-frame-pointer", "fp");
    m_rows->addRow("Call stac&ks:", m_stacks);
    addBrowsableRow(*m_rows, "Save &as:", m_output,
                    [this] { return QFileDialog::getSaveFileName(this, "Save the recording as", m_output->text()); });
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_tabs, 1);
    layout->addLayout(m_rows);
    setFocusProxy(m_command);

    for (const QLineEdit *field : {m_command, m_folder, m_variables, m_output})
        connect(field, &QLineEdit::textChanged, this, &RecordForm::changed);
    connect(m_command, &QLineEdit::textChanged, this, &RecordForm::suggestOutput);
    connect(m_tabs, &QTabWidget::currentChanged, this, &RecordForm::suggestOutput);
    connect(m_duration, &QDoubleSpinBox::valueChanged, this, &RecordForm::changed);
    connect(m_stacks, &QComboBox::currentIndexChanged, this, &RecordForm::changed);
    connect(m_tabs, &QTabWidget::currentChanged, this, &RecordForm::changed);
    connect(m_picker, &TargetPicker::targetChanged, this, &RecordForm::changed);
    connect(m_picker, &TargetPicker::targetEnded, this, &RecordForm::targetEnded);
}

QWidget *RecordForm::makeCommandPage()
{
    m_command->setObjectName("command");
    m_command->setPlaceholderText("./program --option 'an argument'");
    auto *page = new QWidget;
    auto *form = new QFormLayout(page);
    addBrowsableRow(*form, "Co&mmand:", m_command, [this] {
        const QString program = QFileDialog::getOpenFileName(this, "Choose a program", m_folder->text());
        return program.isEmpty() ? program : QString::fromStdString(shellCommand({program.toStdString()}));
    });
    addBrowsableRow(*form, "Run &in:", m_folder,
                    [this] { return QFileDialog::getExistingDirectory(this, "Run the command in", m_folder->text()); });
    m_variables->setObjectName("variables");
    m_variables->setPlaceholderText("OMP_NUM_THREADS=4 LABEL='two words'");
    form->addRow("En&vironment:", m_variables);
    auto *hint = new QLabel("The recording shows when each of the command's threads ran, on which core and in which "
                            "functions, also in the processes that it starts. For source lines, build with -g.");
    hint->setWordWrap(true);
    hint->setAlignment(Qt::AlignTop);
    form->addRow(QString(), hint);
    return page;
}

void RecordForm::addRow(const QString &title, QWidget *field)
{
    m_rows->addRow(title, field);
}

RecordRequest RecordForm::request() const
{
    RecordRequest request = m_defaults;
    request.listMappedCode = perf::mappedCode;
    request.callGraph = m_stacks->currentData().toString().toStdString();
    if (m_tabs->currentWidget() == m_picker) {
        if (!m_picker->target())
            throw UsageError("Select a process or a job.");
        request.target = *m_picker->target();
    } else {
        NewCommand command{.words = splitCommand(m_command->text().toStdString()),
                           .folder = pathTypedIn(*m_folder),
                           .variables = splitCommand(m_variables->text().toStdString()),
                           .keepsErrors = true};
        if (const auto odd = std::ranges::find_if_not(command.variables, isAssignment); odd != command.variables.end())
            throw UsageError("In the environment, \"" + *odd + "\" is not of the form NAME=VALUE.");
        // As in a shell, assignments may also come before the program.
        const auto program = std::ranges::find_if_not(command.words, isAssignment);
        command.variables.insert(command.variables.end(), command.words.begin(), program);
        command.words.erase(command.words.begin(), program);
        if (command.words.empty())
            throw UsageError("Type a command.");
        request.target = command;
    }
    if (m_output->text().isEmpty())
        throw UsageError("Name a file to save the recording as.");
    request.output = std::filesystem::absolute(pathTypedIn(*m_output));
    if (m_duration->value() > 0)
        request.duration = std::chrono::milliseconds(qRound(m_duration->value() * 1000));
    return request;
}

void RecordForm::remember() const
{
    QSettings settings;
    variablesLastUsed() = m_variables->text();
    settings.setValue(rememberedCommand, m_command->text());
    settings.setValue(rememberedFolder, m_folder->text());
}

void RecordForm::suggestOutput()
{
    if (m_output->text() != m_suggestedOutput)
        return;
    static const QRegularExpression program(R"(^(?:\w+=\S* +)*(?:\S*/)?(\w[\w.+-]*))");
    const QString name = m_tabs->currentWidget() == m_picker ? "" : program.match(m_command->text()).captured(1);
    m_suggestedOutput = QDir::current().filePath(
        (name.isEmpty() ? "" : name + "-") + QDateTime::currentDateTime().toString("yyyyMMdd-HHmmss'.perf.data'"));
    m_output->setText(m_suggestedOutput);
}

} // namespace corelane
