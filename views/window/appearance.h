#pragma once

#include "models/base/theme.h"

class QLabel;
class QString;

namespace corelane {

/// Once, before the first widget is made.
void installStyle();
/// The theme that suits the palette that the desktop gave the program when it started.
[[nodiscard]] Theme systemTheme();
/// Colours every widget to match the lanes and charts.
void applyTheme(const Theme &theme);

/// A label that wraps, can be copied from, and never takes its text for markup.
[[nodiscard]] QLabel *makePlainLabel(const QString &text);

} // namespace corelane
