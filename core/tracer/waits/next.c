// SPDX-License-Identifier: MIT
#include "next.h"

#include <dlfcn.h>
#include <string.h>

void *nextFunctions[NextCount];

#define NEXT_NAME(name) #name,
static const char *const names[NextCount] = {NEXT_FUNCTIONS(NEXT_NAME)};

void *findNext(enum NextFunction function)
{
    const char *name = names[function];
    void *found = dlsym(RTLD_NEXT, name);
#ifdef __x86_64__
    // Conditions have two layouts, and a glibc before 2.36 answers with the functions of the old one.
    const int hasTwoVersions = strncmp(name, "pthread_cond_", 13) == 0 && function != Next_pthread_cond_clockwait;
    if (hasTwoVersions && found == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5"))
        found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
#endif
    __atomic_store_n(&nextFunctions[function], found, __ATOMIC_RELAXED);
    return found;
}

void findAllNext(void)
{
    for (int function = 0; function < NextCount; ++function)
        findNext((enum NextFunction)function);
}
