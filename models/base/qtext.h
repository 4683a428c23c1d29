#pragma once

#include "core/base/text.h"

#include <QString>

namespace corelane {

/// Text from a trace as one printable line. A widget must still be told that it is plain text, or be given `toHtml`.
[[nodiscard]] inline QString toQString(std::string_view bytes)
{
    return QString::fromStdString(printable(bytes));
}

/// For tooltips and rich labels.
[[nodiscard]] inline QString toHtml(std::string_view bytes)
{
    return QString::fromStdString(htmlEscaped(bytes));
}

} // namespace corelane
