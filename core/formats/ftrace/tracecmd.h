#pragma once

#ifdef __cplusplus
extern "C" {
#else
#include <stdbool.h>
#endif

struct tep_handle;
struct tep_record;

/// Visits the records of a trace.dat in time order, and is false if the file is damaged. It is C because libtracecmd's
/// header does not compile as C++. It frees nothing, as it is for a process of its own.
bool forEachTraceDatRecord(const char *file,
                           void (*visit)(struct tep_handle *layouts, struct tep_record *record, int cpu, void *context),
                           void *context);

#ifdef __cplusplus
}
#endif
