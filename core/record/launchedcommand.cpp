#include "core/record/launchedcommand.h"

#include "core/base/error.h"
#include "core/io/cursor.h"

#include <unistd.h>

#include <csignal>

namespace corelane {
namespace {

std::vector<std::string> launcherWords(const NewCommand &command, int socket)
{
    std::vector<std::string> words{installedPart("corelane-launcher"), std::to_string(socket), command.folder};
    words.insert(words.end(), command.words.begin(), command.words.end());
    return words;
}

int intIn(std::string_view message)
{
    return Cursor(message, std::endian::native).read<int>();
}

} // namespace

LaunchedCommand::LaunchedCommand(const NewCommand &command, bool keepsStdoutFree)
    : m_launcher(launcherWords(command, m_control.theirs.number()), setupFor(command, keepsStdoutFree))
{
    m_control.theirs = Descriptor();
    m_errors.theirs = Descriptor();
    std::optional<std::string> message;
    while (!message)
        message = m_control.receive(sizeof(int), std::chrono::seconds(1));
    if (message->empty())
        throw FileError(command.words.front(), {}, "cannot be started, as its launcher " + describe(m_launcher.wait()));
    m_pid = intIn(*message);
}

LaunchedCommand::~LaunchedCommand()
{
    // What a command leaves running on purpose stays, as it does without a recording.
    if (!m_ending)
        terminate();
}

ChildSetup LaunchedCommand::setupFor(const NewCommand &command, bool keepsStdoutFree) const
{
    ChildSetup setup{{{m_control.theirs.number(), m_control.theirs.number()}}};
    if (keepsStdoutFree)
        setup.descriptors.emplace_back(STDERR_FILENO, STDOUT_FILENO);
    if (command.keepsErrors)
        setup.descriptors.emplace_back(m_errors.theirs.number(), STDERR_FILENO);
    return setup;
}

void LaunchedCommand::release(const std::vector<std::string> &variables)
{
    std::string message;
    for (const std::string &variable : variables)
        message += variable + '\0';
    m_control.send(message + '\0');
}

std::optional<Ending> LaunchedCommand::waitForEnd(std::chrono::milliseconds timeout)
{
    if (const auto message = m_ending ? std::nullopt : m_control.receive(sizeof(int), timeout))
        m_ending = message->empty() ? m_launcher.wait() : Ending::ofWaitStatus(intIn(*message));
    passOnErrors();
    return m_ending;
}

void LaunchedCommand::terminate()
{
    m_control.ours = Descriptor();
    m_launcher.wait();
    passOnErrors();
}

void LaunchedCommand::passOnErrors()
{
    constexpr std::size_t blockBytes = std::size_t(1) << 20;
    constexpr std::size_t keptBytes = 4096;
    if (m_errors.ours.number() < 0)
        return;
    const std::optional<std::string> text = m_errors.receive(blockBytes, {});
    if (!text)
        return;
    if (text->empty())
        m_errors.ours = Descriptor();
    std::ignore = std::fwrite(text->data(), 1, text->size(), stderr);
    m_lastErrors += *text;
    m_lastErrors.erase(0, m_lastErrors.size() - std::min(m_lastErrors.size(), keptBytes));
}

} // namespace corelane
