#include "core/symbols/shownnames.h"

#include "core/symbols/profilebuilder.h"
#include "core/symbols/symbolname.h"

namespace corelane {

void giveShownNames(Profile &profile, const Job &job)
{
    std::vector<std::string_view> symbols;
    symbols.reserve(profile.functions.size());
    for (const Function &function : profile.functions)
        symbols.emplace_back(function.name);
    const std::vector<std::string> demangled = shownNames(symbols, job);
    ProfileBuilder merged;
    std::vector<std::uint32_t> numbers;
    for (const Function &function : profile.functions) {
        std::string name = demangled[numbers.size()];
        // Rust's and Go's names have brackets that tell types apart, and C++'s have them only for arguments.
        const bool wasMangled = isMangled(function.name);
        if (!wasMangled && !name.starts_with('<')
            && (name.find("::") != std::string::npos || name.ends_with(')') || name.ends_with('>')))
            name = withoutArguments(name);
        name += function.name.ends_with("@plt") ? "@plt" : "";
        numbers.push_back(
            merged.frame(function.module == jitName || name.empty() ? function.name : name, function.module).function);
    }
    for (Location &location : profile.locations) {
        for (Frame &frame : location.frames)
            frame.function = numbers[frame.function];
    }
    profile.functions = std::move(merged.profile().functions);
}

} // namespace corelane
