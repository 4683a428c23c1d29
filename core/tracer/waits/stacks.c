// SPDX-License-Identifier: MIT
#include "stacks.h"

#include <stddef.h>
#include <unwind.h>

enum {
    /// Unwinding a frame takes about half a microsecond, so this keeps it near 1% of a thread's time.
    NanosecondsForFrame = 50000,
    /// How far below a frame's end its return address is looked for.
    MostWordsInFrame = 64,
};

struct Walk {
    struct KnownStack *stack;
    uint64_t previousAddress;
    const char *previousEnd;
};

/// `end` is where the frame that returns to `address` ends.
__attribute__((no_sanitize_thread)) static void addFrame(struct KnownStack *stack, uint64_t address, const char *end)
{
    const bool mayBePlaced = stack->placed == stack->frames && end > stack->top && end - stack->top < INT32_MAX;
    for (int word = 1; mayBePlaced && word <= MostWordsInFrame; ++word) {
        const uint64_t *place = (const uint64_t *)end - word;
        if ((const char *)place < stack->top)
            break;
        if (*place == address) {
            stack->places[stack->placed++] = (uint32_t)((const char *)place - stack->top);
            break;
        }
    }
    stack->addresses[stack->frames++] = address;
}

static _Unwind_Reason_Code visitFrame(struct _Unwind_Context *context, void *state)
{
    struct Walk *walk = state;
    struct KnownStack *stack = walk->stack;
    const uint64_t address = _Unwind_GetIP(context);
    const char *end = (const char *)_Unwind_GetCFA(context);
    if (stack->frames == 0 && address == (uintptr_t)stack->caller)
        addFrame(stack, walk->previousAddress, walk->previousEnd);
    if (stack->frames > 0 && address != 0)
        addFrame(stack, address, end);
    walk->previousAddress = address;
    walk->previousEnd = end;
    return stack->frames < MostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

uint32_t addStack(struct Stacks *stacks, const char *top, const void *caller, uint64_t now, uint32_t framesInBurst,
                  bool *isNew)
{
    const uint32_t first = firstWayOf(top, caller);
    uint32_t callerAlone = KnownStacks;
    uint32_t chosen = KnownStacks;
    for (uint32_t index = first; index < first + Ways; ++index) {
        const struct KnownStack *stack = &stacks->known[index];
        if (stack->caller == caller && !stack->top)
            callerAlone = index;
        if (!stack->caller && chosen == KnownStacks)
            chosen = index;
    }
    const bool unwinds = stacks->unwindingAllowedAt <= now + (uint64_t)framesInBurst * NanosecondsForFrame;
    if (!unwinds && callerAlone < KnownStacks)
        return callerAlone;
    if (chosen == KnownStacks)
        chosen = first + stacks->replaced++ % Ways;

    struct KnownStack *stack = &stacks->known[chosen];
    stack->top = unwinds ? top : NULL;
    stack->caller = caller;
    stack->frames = stack->placed = 0;
    if (unwinds) {
        _Unwind_Backtrace(visitFrame, &(struct Walk){.stack = stack});
        stacks->unwindingAllowedAt = (stacks->unwindingAllowedAt > now ? stacks->unwindingAllowedAt : now)
            + (uint64_t)(stack->frames + 2) * NanosecondsForFrame;
    }
    if (stack->frames == 0)
        stack->addresses[stack->frames++] = (uintptr_t)caller;
    *isNew = true;
    return chosen;
}
