#pragma once

#include "views/timeline/frame.h"

#include <map>

namespace corelane {

[[nodiscard]] inline QRgb blend(QRgb back, QRgb front, unsigned strengthOf256)
{
    const auto mix = [&](QRgb mask) {
        return (((front & mask) * strengthOf256 + (back & mask) * (256 - strengthOf256)) >> 8) & mask;
    };
    return 0xff000000 | mix(0xff00ff) | mix(0x00ff00);
}

/// By a piece's key: its fill, and its darker edge.
struct Palette {
    std::vector<QRgb> fills;
    std::vector<QRgb> edges;
};

enum class Shade : std::uint8_t { Full, Dimmed, Grey };

/// The palettes of one frame, each made when it is first asked for.
class Palettes {
public:
    explicit Palettes(const TimelineFrame &frame) : m_frame(frame) {}

    const Palette &of(const std::vector<QRgb> &colours, Shade shade);
    const Palette &ofSlices(const Scene &scene);

private:
    const TimelineFrame &m_frame;
    std::map<std::pair<const void *, Shade>, Palette> m_made;
};

} // namespace corelane
