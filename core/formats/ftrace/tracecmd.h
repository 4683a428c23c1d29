#pragma once

#ifdef __cplusplus
extern "C" {
#else
#include <stdbool.h>
#endif

struct tep_handle;
struct tep_record;

struct TraceDatVisitor {
    /// For each buffer, before any record. Either text may be null.
    void (*describe)(const char *clock, const char *uname, void *context);
    /// `buffer` only tells the buffers apart.
    void (*visit)(const void *buffer, struct tep_handle *layouts, struct tep_record *record, void *context);
    void *context;
};

/// Visits the records of all buffers of a trace.dat in time order, and is false if the file is damaged. It is C because
/// libtracecmd's header does not compile as C++. It frees nothing, as it is for a process of its own.
bool forEachTraceDatRecord(const char *file, struct TraceDatVisitor *visitor);

#ifdef __cplusplus
}
#endif
