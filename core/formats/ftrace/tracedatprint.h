#pragma once

#ifdef __cplusplus
extern "C" {
#else
#include <stdbool.h>
#endif

/// Writes the events of a trace.dat to a descriptor as ftrace text. It is C because libtracecmd's header does not
/// compile as C++, and it frees nothing, as it runs in a process of its own.
bool printTraceDat(const char *file, int output);

#ifdef __cplusplus
}
#endif
