// SPDX-License-Identifier: MIT
// Call stacks of programs without frame pointers. Unwinding takes microseconds, so each stack is remembered with the
// places of its return addresses, and is known again by comparing those.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MostFrames = 42, KnownStacks = 128, Ways = 4 };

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

/// Where in `known` the few places begin at which a stack may be kept.
static inline uint32_t firstWayOf(const char *top, const void *caller)
{
    const uint64_t hash = ((uintptr_t)top * 31 + (uintptr_t)caller) * 0x9E3779B97F4A7C15U;
    return (uint32_t)(hash >> 40) % (KnownStacks / Ways) * Ways;
}

/// A return address fixes the size of its frame, so comparing from the inside out never leaves the stack.
static inline bool isPresent(const struct KnownStack *stack)
{
    for (uint32_t frame = 0; frame < stack->placed; ++frame) {
        if (*(const uint64_t *)(stack->top + stack->places[frame]) != stack->addresses[frame])
            return false;
    }
    return true;
}

/// The part of `findStack` for a stack that is not known.
__attribute__((cold)) uint32_t addStack(struct Stacks *stacks, const char *top, const void *caller, uint64_t now,
                                        uint32_t framesInBurst, bool *isNew);

/// The index in `known` of the present stack, from the function that returns to `caller` outwards. If it has just
/// been put there, `isNew` is set. Where unwinding would cost the thread too much time, the stack is `caller` alone.
/// `framesInBurst` may be unwound before that limit applies. It is for a function that the one which returns to
/// `caller` has called, so that every return address lies above `top`.
__attribute__((always_inline)) static inline uint32_t findStack(struct Stacks *stacks, const void *caller, uint64_t now,
                                                                uint32_t framesInBurst, bool *isNew)
{
    const char *top = __builtin_frame_address(0);
    const uint32_t first = firstWayOf(top, caller);
    for (uint32_t index = first; index < first + Ways; ++index) {
        const struct KnownStack *stack = &stacks->known[index];
        if (stack->caller == caller && stack->top == top && isPresent(stack))
            return index;
    }
    return addStack(stacks, top, caller, now, framesInBurst, isNew);
}
