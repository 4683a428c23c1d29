// SPDX-License-Identifier: MIT
// Call stacks of programs without frame pointers. Unwinding takes microseconds, so each stack is remembered with the
// places of its return addresses, and is known again by comparing those.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MostFrames = 42, KnownStacks = 128 };

struct KnownStack {
    const char *top;
    const void *caller;
    uint32_t frames;
    /// How many of the innermost frames have a known place.
    uint32_t placed;
    /// In bytes from `top`.
    uint32_t places[MostFrames];
    uint64_t addresses[MostFrames];
};

struct Stacks {
    uint64_t unwindingAllowedAt;
    uint32_t replaced;
    struct KnownStack known[KnownStacks];
};

/// The index in `known` of the present stack, from the function that returns to `caller` outwards. If it has just
/// been put there, `isNew` is set. Where unwinding would cost the thread too much time, the stack is `caller` alone.
uint32_t findStack(struct Stacks *stacks, const void *caller, uint64_t now, bool *isNew);
