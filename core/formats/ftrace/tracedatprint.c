#define _GNU_SOURCE
#include "core/formats/ftrace/tracedatprint.h"

#include <stdio.h>
#include <string.h>

#include <trace-cmd.h>

struct Printer {
    FILE *out;
    struct tep_event *event;
    struct tep_record *record;
    unsigned long long events;
};

/// A newline would start a line of its own.
static void printText(FILE *out, const char *text, size_t room)
{
    size_t length = strnlen(text, room);
    if (length > 0 && text[length - 1] == '\n')
        --length;
    for (size_t index = 0; index < length; ++index)
        putc_unlocked(text[index] == '\n' ? ' ' : text[index], out);
}

/// Null unless the event has the field and it lies within the record.
static struct tep_format_field *fieldOf(const struct Printer *printer, const char *name)
{
    struct tep_format_field *field = tep_find_any_field(printer->event, name);
    const bool fits = field && field->offset >= 0 && field->size >= 0
        && (long long)field->offset + field->size <= printer->record->size;
    return fits ? field : NULL;
}

static unsigned long long numberOf(const struct Printer *printer, const char *name)
{
    struct tep_format_field *field = fieldOf(printer, name);
    unsigned long long value = 0;
    return field && tep_read_number_field(field, printer->record->data, &value) == 0 ? value : 0;
}

static void printString(const struct Printer *printer, const char *label, const char *name)
{
    fputs(label, printer->out);
    const struct tep_format_field *field = fieldOf(printer, name);
    if (!field)
        return;
    const size_t recordSize = (size_t)printer->record->size;
    size_t offset = (size_t)field->offset;
    size_t size = field->size > 0 ? (size_t)field->size : recordSize - offset;
    if (field->flags & TEP_FIELD_IS_DYNAMIC) {
        const unsigned long long place = numberOf(printer, name);
        offset = (place & 0xffff) + ((field->flags & TEP_FIELD_IS_RELATIVE) ? offset + size : 0);
        size = (place >> 16) & 0xffff;
    }
    if (offset + size <= recordSize)
        printText(printer->out, (const char *)printer->record->data + offset, size);
}

static void printNumber(const struct Printer *printer, const char *label, const char *name)
{
    if (fieldOf(printer, name))
        fprintf(printer->out, "%s%llu", label, numberOf(printer, name));
}

static void printFields(const struct Printer *printer, const char *event)
{
    if (strcmp(event, "sched_switch") == 0) {
        printString(printer, "prev_comm=", "prev_comm");
        printNumber(printer, " prev_pid=", "prev_pid");
        printNumber(printer, " prev_prio=0 prev_state=", "prev_state");
        printString(printer, " next_comm=", "next_comm");
        printNumber(printer, " next_pid=", "next_pid");
        fputs(" next_prio=0", printer->out);
    } else if (strncmp(event, "sched_wak", strlen("sched_wak")) == 0) {
        printString(printer, "comm=", "comm");
        printNumber(printer, " pid=", "pid");
        fputs(" prio=0", printer->out);
    } else if (strcmp(event, "sched_process_fork") == 0) {
        printNumber(printer, "pid=", "parent_pid");
        printNumber(printer, " child_pid=", "child_pid");
    } else if (strcmp(event, "sched_blocked_reason") == 0) {
        const char *caller = tep_find_function(printer->event->tep, numberOf(printer, "caller"));
        printNumber(printer, "pid=", "pid");
        printNumber(printer, " iowait=", "io_wait");
        if (caller)
            fprintf(printer->out, " caller=%s", caller);
    } else if (strcmp(event, "sys_enter") == 0) {
        printNumber(printer, "NR ", "id");
    } else if (strcmp(event, "print") == 0) {
        printString(printer, "tracing_mark_write: ", "buf");
    }
}

static int printRecord(struct tracecmd_input *input, struct tep_record *record, int cpu, void *context)
{
    struct Printer *printer = context;
    struct tep_handle *tep = tracecmd_get_tep(input);
    if (record->missed_events > 0)
        fprintf(printer->out, "CPU:%d [LOST %lld EVENTS]\n", cpu, record->missed_events);
    else if (record->missed_events < 0)
        fprintf(printer->out, "CPU:%d [LOST EVENTS]\n", cpu);
    printer->record = record;
    printer->event = tep_find_event_by_record(tep, record);
    const char *event = printer->event && printer->event->name ? printer->event->name : "unknown";
    const int tid = tep_data_pid(tep, record);
    const bool inInterrupt =
        printer->event && (numberOf(printer, "common_flags") & (TRACE_FLAG_HARDIRQ | TRACE_FLAG_SOFTIRQ));

    putc_unlocked(' ', printer->out);
    printText(printer->out, tep_data_comm_from_pid(tep, tid), 256);
    fprintf(printer->out, "-%d [%d] ..%c. %llu.%09llu: %s: ", tid > 0 ? tid : 0, cpu, inInterrupt ? 'h' : '.',
            record->ts / 1000000000, record->ts % 1000000000, event);
    printFields(printer, event);
    putc_unlocked('\n', printer->out);
    ++printer->events;
    return ferror(printer->out) ? -1 : 0;
}

bool printTraceDat(const char *file, int output)
{
    tracecmd_set_loglevel(TEP_LOG_NONE);
    struct Printer printer = {.out = fdopen(output, "w")};
    struct tracecmd_input *input = tracecmd_open(file, TRACECMD_FL_LOAD_NO_PLUGINS);
    if (!printer.out || !input || tracecmd_iterate_events(input, NULL, 0, printRecord, &printer) < 0)
        return false;
    // `trace-cmd record -B NAME` leaves the main buffer empty.
    for (int index = 0; printer.events == 0 && index < tracecmd_buffer_instances(input); ++index) {
        struct tracecmd_input *instance = tracecmd_buffer_instance_handle(input, index);
        if (instance && tracecmd_iterate_events(instance, NULL, 0, printRecord, &printer) < 0)
            return false;
    }
    return fflush(printer.out) == 0;
}
