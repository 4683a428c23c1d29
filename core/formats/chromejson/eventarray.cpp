#include "core/formats/chromejson/eventarray.h"

#include "core/base/limits.h"
#include <span>

// Only a parse from the start can tell where an element begins. So each stretch starts at a guess, which holds if the
// stretch before it stops exactly there. After a wrong guess that stretch is parsed again, from the right place.
namespace corelane::chromejson {
namespace {

constexpr std::size_t stretchBytes = std::size_t(128) << 10;

/// The first `{` in [from, until) that follows `}` and a comma, or else `until`.
std::size_t guessElement(std::string_view text, std::size_t from, std::size_t until)
{
    text = text.substr(0, until);
    const auto skipSpace = [&](std::size_t at) { return std::min(text.find_first_not_of(" \t\r\n", at), until); };
    for (std::size_t at = text.find("},", from); at != std::string_view::npos; at = text.find("},", at + 2)) {
        if (const std::size_t next = skipSpace(at + 2); next < until && text[next] == '{')
            return next;
    }
    return until;
}

/// Where the stretches begin, and the last one ends.
std::vector<std::size_t> guessStretches(std::string_view text)
{
    std::vector<std::size_t> bounds{0};
    for (std::size_t from = stretchBytes; from < text.size(); from += stretchBytes) {
        const std::size_t until = std::min(from + stretchBytes, text.size());
        if (const std::size_t guess = guessElement(text, from, until); guess < until)
            bounds.push_back(guess);
    }
    bounds.push_back(text.size());
    return bounds;
}

/// Repairs wrong guesses, and drops the batches after the first that had to stop.
void joinUp(std::vector<Batch> &batches, const std::vector<std::size_t> &bounds, const Window &window)
{
    for (std::size_t index = 1; index < batches.size(); ++index) {
        const Batch &previous = batches[index - 1];
        if (previous.stop != Batch::Stop::Between)
            batches.resize(index);
        else if (previous.end != batches[index].begin)
            batches[index].parse(window.rest(), previous.end, bounds[index + 1], window.isAllLoaded());
    }
}

} // namespace

bool readEventArray(Window &window, const std::function<void(const Batch &)> &apply, const Job &job)
{
    const std::size_t roundBytes = stretchBytes * 8 * std::min(job.workerCount(), 16U);
    std::vector<Batch> parsed;
    std::vector<Batch> parsing;
    // Reading the next text takes about as long as applying a fifth of the last, so the two go together.
    const auto firstFifth = [&] { return std::span(parsed).first(parsed.size() / 5); };
    do {
        if (window.rest().size() > limits::recordBytes)
            window.refuseLength();
        parallelFor(job, 2, [&](const Task &task) {
            // Doubling keeps the repeated parse of one huge element linear.
            if (task.index == 0)
                window.load(std::max(roundBytes, window.rest().size()));
            else
                std::ranges::for_each(firstFifth(), std::cref(apply));
        });
        const std::vector<std::size_t> bounds = guessStretches(window.rest());
        parsing.resize(bounds.size() - 1);
        parallelFor(job, bounds.size(), [&](const Task &task) {
            if (task.index == 0)
                std::ranges::for_each(std::span(parsed).subspan(firstFifth().size()), std::cref(apply));
            else
                parsing[task.index - 1].parse(window.rest(), bounds[task.index - 1], bounds[task.index],
                                              window.isAllLoaded());
        });
        joinUp(parsing, bounds, window);
        for (Batch &batch : parsing)
            batch.fileOffset = window.offset();
        parsed.swap(parsing);
        window.consume(parsed.back().end);
    } while (parsed.back().stop == Batch::Stop::Incomplete
             || (parsed.back().stop == Batch::Stop::Between && !window.isAllLoaded()));

    if (parsed.back().stop == Batch::Stop::TooDeep)
        window.refuseNesting();
    std::ranges::for_each(parsed, std::cref(apply));
    if (parsed.back().stop == Batch::Stop::Invalid)
        throw SyntaxError{window.offset(), "an event is cut short or is no valid JSON"};
    return parsed.back().stop == Batch::Stop::Closed;
}

} // namespace corelane::chromejson
