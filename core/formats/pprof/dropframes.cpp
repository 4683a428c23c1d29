#include "core/formats/pprof/dropframes.h"

#include "core/base/error.h"
#include "core/symbols/profilebuilder.h"

#include <QRegularExpression>

#include <utility>

namespace corelane::pprof {
namespace {

QRegularExpression wholeNamePattern(std::string_view pattern)
{
    // The expression comes from the file, so backtracking is limited.
    QRegularExpression expression(
        "(*LIMIT_MATCH=20000)"
        + QRegularExpression::anchoredPattern(QString::fromUtf8(pattern.data(), std::ssize(pattern))));
    if (!expression.isValid())
        throw Error("its list of frames to drop or keep is no regular expression: "
                    + expression.errorString().toStdString());
    return expression;
}

/// pprof matches a name up to its parameters.
QString withoutParameters(std::string_view name)
{
    name.remove_prefix(name.starts_with('.') ? 1 : 0);
    std::size_t end = name.find('(');
    while (end != std::string_view::npos
           && (name.substr(end).starts_with("(anonymous namespace)") || name.substr(0, end).ends_with("operator")))
        end = name.find('(', end + 1);
    name = name.substr(0, end);
    return QString::fromUtf8(name.data(), std::ssize(name));
}

} // namespace

std::vector<std::uint32_t> dropFrames(Profile &profile, std::string_view drop, std::string_view keep, const Job &job)
{
    const QRegularExpression dropped = wholeNamePattern(drop);
    const QRegularExpression kept = wholeNamePattern(keep);
    std::vector<bool> isDropped;
    for (const Function &function : profile.functions) {
        job.checkStop();
        const QString name = withoutParameters(function.name);
        isDropped.push_back(dropped.match(name).hasMatch() && (keep.empty() || !kept.match(name).hasMatch()));
    }
    const auto dropsFrame = [&](const Frame &frame) -> bool { return isDropped[frame.function]; };

    const std::vector<std::vector<std::uint32_t>> stacks = std::exchange(profile.stacks, {});
    ProfileBuilder builder(std::move(profile));
    const std::vector<Location> &locations = builder.profile().locations;
    const auto dropsLocation = [&](std::uint32_t index) {
        return std::ranges::any_of(locations[index].frames, dropsFrame);
    };
    std::vector<std::uint32_t> numbers;
    for (const std::vector<std::uint32_t> &stack : stacks) {
        job.checkStop();
        const auto cut =
            std::find_if(std::find_if_not(stack.rbegin(), stack.rend(), dropsLocation), stack.rend(), dropsLocation);
        std::vector<std::uint32_t> left(cut.base(), stack.end());
        if (cut != stack.rend()) {
            // A function into which the dropped one was inlined stays.
            Location callers = locations[*cut];
            callers.frames.erase(callers.frames.begin(),
                                 std::find_if(callers.frames.rbegin(), callers.frames.rend(), dropsFrame).base());
            if (!callers.frames.empty())
                left.insert(left.begin(), builder.location(callers));
        }
        numbers.push_back(builder.stack(left));
    }
    profile = builder.finish();
    return numbers;
}

} // namespace corelane::pprof
