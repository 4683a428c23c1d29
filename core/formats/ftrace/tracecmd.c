#include "core/formats/ftrace/tracecmd.h"

#include <trace-cmd.h>

struct Visitor {
    void (*visit)(struct tep_handle *layouts, struct tep_record *record, int cpu, void *context);
    void *context;
    bool sawRecord;
};

static int visitRecord(struct tracecmd_input *input, struct tep_record *record, int cpu, void *context)
{
    struct Visitor *visitor = context;
    visitor->sawRecord = true;
    visitor->visit(tracecmd_get_tep(input), record, cpu, visitor->context);
    return 0;
}

bool forEachTraceDatRecord(const char *file,
                           void (*visit)(struct tep_handle *layouts, struct tep_record *record, int cpu, void *context),
                           void *context)
{
    struct Visitor visitor = {visit, context, false};
    struct tracecmd_input *input = tracecmd_open(file, TRACECMD_FL_LOAD_NO_PLUGINS);
    if (!input || tracecmd_iterate_events(input, NULL, 0, visitRecord, &visitor) < 0)
        return false;
    // `trace-cmd record -B NAME` leaves the main buffer empty.
    for (int index = 0; !visitor.sawRecord && index < tracecmd_buffer_instances(input); ++index) {
        struct tracecmd_input *instance = tracecmd_buffer_instance_handle(input, index);
        if (instance && tracecmd_iterate_events(instance, NULL, 0, visitRecord, &visitor) < 0)
            return false;
    }
    return true;
}
