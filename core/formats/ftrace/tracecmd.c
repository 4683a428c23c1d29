#include "core/formats/ftrace/tracecmd.h"

#include <stdlib.h>

#include <trace-cmd.h>

// The library exports these two but leaves them out of its header. They are weak, as a later one may drop them.
// NOLINTBEGIN(readability-identifier-naming)
__attribute__((weak)) const char *tracecmd_get_trace_clock(struct tracecmd_input *handle);
__attribute__((weak)) const char *tracecmd_get_uname(struct tracecmd_input *handle);
// NOLINTEND(readability-identifier-naming)

static int visitRecord(struct tracecmd_input *input, struct tep_record *record, int cpu, void *context)
{
    (void)cpu;
    struct TraceDatVisitor *visitor = context;
    visitor->visit(input, tracecmd_get_tep(input), record, visitor->context);
    return 0;
}

bool forEachTraceDatRecord(const char *file, struct TraceDatVisitor *visitor)
{
    struct tracecmd_input *top = tracecmd_open(file, TRACECMD_FL_LOAD_NO_PLUGINS);
    const int count = top ? 1 + tracecmd_buffer_instances(top) : 0;
    struct tracecmd_input **buffers = count > 0 ? calloc((size_t)count, sizeof(struct tracecmd_input *)) : NULL;
    if (!buffers)
        return false;
    for (int index = 0; index < count; ++index) {
        buffers[index] = index == 0 ? top : tracecmd_buffer_instance_handle(top, index - 1);
        if (!buffers[index]) {
            free(buffers);
            return false;
        }
        visitor->describe(tracecmd_get_trace_clock ? tracecmd_get_trace_clock(buffers[index]) : NULL,
                          tracecmd_get_uname ? tracecmd_get_uname(top) : NULL, visitor->context);
    }
    const int status = count == 1 ? tracecmd_iterate_events(top, NULL, 0, visitRecord, visitor)
                                  : tracecmd_iterate_events_multi(buffers, count, visitRecord, visitor);
    free(buffers);
    return status >= 0;
}
