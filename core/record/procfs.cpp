#include "core/record/procfs.h"

#include "core/io/textscanner.h"

#include <unistd.h>

#include <fstream>
#include <sstream>

namespace corelane {

std::optional<std::string> readKernelFile(const std::filesystem::path &file)
{
    const std::ifstream stream(file, std::ios::binary);
    if (!stream)
        return {};
    std::ostringstream text;
    text << stream.rdbuf();
    return std::move(text).str();
}

std::optional<TaskStatus> readTaskStatus(const std::filesystem::path &folder)
{
    // The name may hold any byte, parentheses too, but nothing after it does.
    const std::string text = readKernelFile(folder / "stat").value_or("");
    const std::size_t open = text.find('(');
    const std::size_t close = text.rfind(')');
    if (close == std::string::npos || open > close)
        return {};

    TaskStatus status{.name = text.substr(open + 1, close - open - 1)};
    std::istringstream fields(text.substr(close + 1));
    const auto skip = [&](int count) {
        for (std::string unused; count > 0; --count)
            fields >> unused;
    };
    std::int64_t userTicks = 0;
    std::int64_t systemTicks = 0;
    fields >> status.state >> status.parent;
    skip(9);
    fields >> userTicks >> systemTicks;
    skip(6);
    if (!(fields >> status.startTick))
        return {};
    skip(15);
    int exitSignal = 0;
    fields >> exitSignal >> status.cpu;
    status.isMainThread = exitSignal != -1;
    status.cpuTime =
        (userTicks + systemTicks) * (std::chrono::nanoseconds(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK));
    return status;
}

std::string statusField(const std::filesystem::path &folder, std::string_view name)
{
    std::istringstream lines(readKernelFile(folder / "status").value_or(""));
    for (std::string line; std::getline(lines, line);) {
        if (TextScanner scanner(line); scanner.skip(name) && scanner.skip(":\t"))
            return std::string(scanner.rest());
    }
    return {};
}

std::vector<std::string> commandLineIn(const std::filesystem::path &folder)
{
    std::string text = readKernelFile(folder / "cmdline").value_or("");
    // A program that sets its own title pads it.
    text.erase(text.find_last_not_of('\0') + 1);
    std::istringstream stream(text);
    std::vector<std::string> words;
    for (std::string word; std::getline(stream, word, '\0');)
        words.push_back(word);
    return words;
}

std::vector<std::filesystem::path> foldersIn(const std::filesystem::path &folder)
{
    std::vector<std::filesystem::path> folders;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        if (std::error_code gone; !entry->is_symlink(gone) && entry->is_directory(gone))
            folders.push_back(entry->path());
    }
    std::ranges::sort(folders);
    return folders;
}

std::vector<TargetId> taskIdsIn(const std::filesystem::path &folder)
{
    std::vector<TargetId> ids;
    for (const std::filesystem::path &task : foldersIn(folder)) {
        if (const auto id = TextScanner::whole<TargetId>(task.filename().native()))
            ids.push_back(*id);
    }
    return ids;
}

} // namespace corelane
