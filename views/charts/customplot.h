#pragma once

// QCustomPlot is written with two keywords that QT_NO_KEYWORDS turns off. It is slow to compile: include it sparingly.
#include <QtWidgets>

// NOLINTBEGIN(readability-identifier-naming)
#define signals Q_SIGNALS
#define foreach Q_FOREACH
// NOLINTEND(readability-identifier-naming)
#include <qcustomplot.h>
#undef foreach
#undef signals
