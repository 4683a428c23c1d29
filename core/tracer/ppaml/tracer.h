/* SPDX-License-Identifier: MIT */

/* Records the phases of a program as an OTF trace.
 *
 * Each function returns 0 on success. On a failure it returns the code listed beside it and sets errno. Once a write
 * has failed, all later ones to that file fail too, so the trace has no holes. Any thread may use the phases of a
 * tracer, at any time between its init and done. */
#ifndef PPAML_TRACER_H
#define PPAML_TRACER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C. */

/* The caller allocates both structs, and leaves their members alone. A tracer must not move while it has phases. */
typedef struct ppaml_tracer_t {
    struct ppaml_tracer_state *state;
} ppaml_tracer_t;

typedef struct ppaml_phase_t {
    ppaml_tracer_t *tracer;
    uint32_t id;
} ppaml_phase_t;

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

/* For bindings that allocate the structs. */
extern const size_t ppaml_tracer_t_size;
extern const size_t ppaml_phase_t_size;

/* Starts the trace BASE.otf, BASE.0.def, BASE.1.def and BASE.1.events, where BASE is `base` less a final ".otf".
 * 1: no memory. 2: cannot create the files. 3, 4: cannot write the clock's or the process's definition. */
int ppaml_tracer_init(ppaml_tracer_t *tracer, const char *base);

/* The same, with `base` from the environment. 5: PPAMLTRACER_TRACE_BASE is unset or empty, outside a `corelane record`.
 */
int ppaml_tracer_init_from_env(ppaml_tracer_t *tracer);

/* Writes what is pending and frees the tracer, whatever the result. 1: the files are incomplete. */
int ppaml_tracer_done(ppaml_tracer_t *tracer);

/* Defines a phase. Quotes and line feeds in `name` become blanks. 1: cannot write the definition. */
int ppaml_phase_init(ppaml_tracer_t *tracer, ppaml_phase_t *phase, const char *name);

/* Phases may repeat, nest, recurse and overlap. Each shows on the thread that started it.
 * 1: no clock. 2: cannot write the event. */
int ppaml_phase_start(ppaml_phase_t *phase);
int ppaml_phase_stop(ppaml_phase_t *phase);

/* Writes nothing, and cannot fail. */
int ppaml_phase_done(ppaml_phase_t *phase);

#ifdef __cplusplus
}
#endif

#endif
