#include "core/record/request.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <QDir>
#include <fmt/format.h>

namespace corelane {

std::vector<std::string> recordCommandLine(const RecordRequest &request)
{
    std::vector<std::string> words{"corelane", "record", "-o", request.output};
    if (request.duration)
        words.insert(words.end(), {"--duration", fmt::format("{}s", double(request.duration->count()) / 1000)});
    if (request.frequency)
        words.insert(words.end(), {"--frequency", std::to_string(*request.frequency)});
    if (request.callGraph != RecordRequest().callGraph)
        words.insert(words.end(), {"--call-graph", request.callGraph});
    if (!request.recordsWaits)
        words.emplace_back("--no-waits");
    if (request.perf != RecordRequest().perf)
        words.insert(words.end(), {"--perf", request.perf});
    if (const auto *process = std::get_if<RunningProcess>(&request.target))
        words.insert(words.end(), {"--pid", std::to_string(process->pid)});
    if (const auto *job = std::get_if<RunningJob>(&request.target))
        words.insert(words.end(), {"--cgroup", job->folder});
    if (const auto *command = std::get_if<NewCommand>(&request.target)) {
        for (const std::string &variable : command->variables)
            words.insert(words.end(), {"--env", variable});
        words.emplace_back("--");
        words.insert(words.end(), command->words.begin(), command->words.end());
    }
    return words;
}

bool isAssignment(std::string_view word)
{
    const std::string_view name = word.substr(0, word.find('='));
    return !name.empty() && name.size() < word.size()
        && std::ranges::all_of(name, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
}

std::vector<std::string> splitCommand(std::string_view line)
{
    std::vector<std::string> words;
    bool isInWord = false;
    char quote = 0;
    for (std::size_t at = 0; at < line.size(); ++at) {
        const char letter = line[at];
        const auto isOneOf = [](char given, std::string_view set) { return set.find(given) != std::string_view::npos; };
        if (quote == 0 && isOneOf(letter, " \t\n")) {
            isInWord = false;
            continue;
        }
        const bool startsWord = !std::exchange(isInWord, true);
        if (startsWord)
            words.emplace_back();
        const bool escapes =
            letter == '\\' && at + 1 < line.size() && (quote == 0 || (quote == '"' && isOneOf(line[at + 1], "\"\\$`")));
        if (escapes)
            words.back() += line[++at];
        else if (quote == 0 ? isOneOf(letter, "'\"") : letter == quote)
            quote = quote == 0 ? letter : '\0';
        else if (quote != '\'' && isOneOf(letter, quote == 0 ? "|&;<>()*$`" : "$`"))
            throw UsageError(
                fmt::format("The command runs without a shell, so {} has no effect. Quote it, or write: {}", letter,
                            shellCommand({"sh", "-c", std::string(line)})));
        else if (startsWord && line.substr(at).starts_with("~/"))
            words.back() = QDir::homePath().toStdString();
        else
            words.back() += letter;
    }
    if (quote != 0)
        throw UsageError(fmt::format("The command lacks a closing {}.", quote));
    return words;
}

} // namespace corelane
