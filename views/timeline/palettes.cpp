#include "views/timeline/palettes.h"

namespace corelane {

const Palette &Palettes::of(const std::vector<QRgb> &colours, Shade shade)
{
    const auto [entry, isNew] = m_made.try_emplace({&colours, shade});
    const QRgb background = m_frame.theme.background.rgb();
    for (std::size_t key = 0; isNew && key < colours.size(); ++key) {
        const QRgb colour = shade == Shade::Grey ? m_frame.theme.mark.rgb() : colours[key];
        const unsigned strength = shade == Shade::Full ? 256 : 72;
        entry->second.fills.push_back(blend(background, colour, strength));
        entry->second.edges.push_back(blend(background, blend(0, colour, 176), strength));
    }
    return entry->second;
}

const Palette &Palettes::ofSlices(const Scene &scene)
{
    const std::vector<std::string> &names = scene.query.events().slices->names;
    const auto [entry, isNew] = m_made.try_emplace({&names, Shade::Full});
    if (!isNew)
        return entry->second;
    const bool dimsOthers =
        !m_frame.currentName.empty() && std::ranges::find(names, m_frame.currentName) != names.end();
    const QRgb background = m_frame.theme.background.rgb();
    for (std::size_t name = 0; name < names.size(); ++name) {
        // Paler than runs, so that the two are not mistaken for each other.
        const unsigned strength = !dimsOthers ? 150 : (names[name] == m_frame.currentName ? 256 : 60);
        const QRgb colour = scene.sliceColours->at(name);
        entry->second.fills.push_back(blend(background, colour, strength));
        entry->second.edges.push_back(blend(background, colour, std::min(strength + 60, 256U)));
    }
    return entry->second;
}

} // namespace corelane
