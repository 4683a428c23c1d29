// SPDX-License-Identifier: MIT
// glibc's streams reach the kernel through two entries of a table of functions. Standing in for those sees every
// transfer with its exact size, whether printf, getline or exit caused it, and costs buffered calls nothing.
#include "streams.h"

#include "writer.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

typedef ssize_t Transfer(FILE *stream, void *bytes, ssize_t count);

enum { FunctionsInTable = 21 };

static Transfer *nextRead;
static Transfer *nextWrite;

static inline ssize_t transfer(Transfer *next, struct Call call, FILE *stream, void *bytes, ssize_t count)
{
    const ssize_t moved = next(stream, bytes, count);
    logEnd(call, moved < 0 ? WaitLogFailed : WaitLogDone, moved < 0 ? 0 : (uint64_t)moved);
    return moved;
}

static ssize_t readStream(FILE *stream, void *bytes, ssize_t count)
{
    return transfer(nextRead, logTransferBegin(stream->_fileno, WaitLogPipeRead, CALLER), stream, bytes, count);
}

static ssize_t writeStream(FILE *stream, void *bytes, ssize_t count)
{
    return transfer(nextWrite, logTransferBegin(stream->_fileno, WaitLogPipeWrite, CALLER), stream, bytes, count);
}

/// Whether the loader made the page read-only once it had relocated it.
static int holdsReadOnlyPage(struct dl_phdr_info *object, size_t size, void *page)
{
    (void)size;
    const uintptr_t pageMask = ~((uintptr_t)sysconf(_SC_PAGESIZE) - 1);
    for (int index = 0; index < object->dlpi_phnum; ++index) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[index];
        const uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO && (uintptr_t)page >= (start & pageMask)
            && (uintptr_t)page < ((start + segment->p_memsz) & pageMask))
            return 1;
    }
    return 0;
}

static void replace(Transfer **entry, Transfer *function)
{
    const size_t pageBytes = (size_t)sysconf(_SC_PAGESIZE);
    void *page = (void *)((uintptr_t)entry & ~(pageBytes - 1));
    if (mprotect(page, pageBytes, PROT_READ | PROT_WRITE) != 0)
        return;
    *entry = function;
    if (dl_iterate_phdr(holdsReadOnlyPage, page))
        mprotect(page, pageBytes, PROT_READ);
}

void watchStreams(void)
{
    nextRead = (Transfer *)dlsym(RTLD_NEXT, "_IO_file_read");
    nextWrite = (Transfer *)dlsym(RTLD_NEXT, "_IO_file_write");
    Transfer **table = dlsym(RTLD_NEXT, "_IO_file_jumps");
    for (int index = 0; table && nextRead && nextWrite && index < FunctionsInTable; ++index) {
        if (table[index] == nextRead)
            replace(&table[index], readStream);
        else if (table[index] == nextWrite)
            replace(&table[index], writeStream);
    }
}
