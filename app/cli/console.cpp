#include "app/cli/console.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/outputfile.h"

#include <fmt/format.h>

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <mutex>

namespace corelane::cli {
namespace {

class ProgressBar {
public:
    void show(std::string_view activity, double fraction)
    {
        constexpr int width = 30;
        const std::unique_lock lock(m_mutex, std::try_to_lock);
        if (!lock || std::chrono::steady_clock::now() < m_nextDraw)
            return;
        m_nextDraw = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
        const std::string line = fmt::format("\r{} [{:<{}}] {:3.0f}%\x1b[K", printable(activity),
                                             std::string(std::size_t(fraction * width), '#'), width, fraction * 100);
        m_visible = std::fputs(line.c_str(), stderr) != EOF;
    }

    void clear()
    {
        if (m_visible.load() && m_visible.exchange(false))
            std::ignore = std::fputs("\r\x1b[K", stderr);
    }

private:
    std::mutex m_mutex;
    // Work that is over this soon needs no bar.
    std::chrono::steady_clock::time_point m_nextDraw =
        std::chrono::steady_clock::now() + std::chrono::milliseconds(250);
    std::atomic<bool> m_visible = false;
};

ProgressBar &progressBar()
{
    static ProgressBar bar;
    return bar;
}

[[noreturn]] void failToWrite()
{
    if (errno == EPIPE)
        throw ClosedPipe();
    throw Error("The results cannot be written: " + std::generic_category().message(errno) + ".");
}

} // namespace

void printResult(std::string_view text)
{
    progressBar().clear();
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size())
        failToWrite();
}

void flushResults()
{
    progressBar().clear();
    if (std::fflush(stdout) != 0)
        failToWrite();
}

void printTable(const Table &table, TextFormat format)
{
    writeTable(table, format, printResult);
    flushResults();
    for (const std::string &note : table.notes)
        printMessage("note", note);
}

void printMessage(std::string_view kind, std::string_view text)
{
    progressBar().clear();
    std::ignore = std::fputs(fmt::format("corelane: {}: {}\n", kind, printable(text)).c_str(), stderr);
}

void printWarnings(const std::vector<std::string> &warnings)
{
    for (const std::string &warning : warnings)
        printMessage("warning", warning);
}

Job consoleJob(unsigned workers)
{
    Job job{.workers = workers};
    if (isatty(STDERR_FILENO) != 0)
        job.onProgress = std::bind_front(&ProgressBar::show, &progressBar());
    return job;
}

} // namespace corelane::cli
