// Four workers shrink photos and keep the thumbnails in a cache. They compress each one while they hold the cache's
// lock, so they mostly take turns. With --fixed they compress first, and hold the lock only to store the result.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { WORKERS = 4, PHOTOS = 200, SIDE = 96, SCALE = 10, WINDOW = 512 };

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static long cache_bytes;
static atomic_int next_photo;
static int is_fixed;

__attribute__((noipa)) static void shrink(int photo, uint8_t *thumbnail)
{
    uint32_t noise = (uint32_t)photo + 1;
    for (int pixel = 0; pixel < SIDE * SIDE; ++pixel) {
        uint32_t sum = 0;
        for (int part = 0; part < SCALE * SCALE; ++part) {
            noise = noise * 1664525 + 1013904223;
            sum += noise >> 24;
        }
        thumbnail[pixel] = (uint8_t)(sum / (SCALE * SCALE));
    }
}

// The size after each run of pixels that occurred shortly before is replaced by a reference to it.
__attribute__((noipa)) static long compress(const uint8_t *thumbnail)
{
    long bytes = 0;
    for (int at = 0; at < SIDE * SIDE; bytes += 2) {
        int longest = 1;
        for (int from = at > WINDOW ? at - WINDOW : 0; from < at; ++from) {
            int length = 0;
            while (at + length < SIDE * SIDE && thumbnail[from + length] == thumbnail[at + length])
                ++length;
            longest = length > longest ? length : longest;
        }
        at += longest;
    }
    return bytes;
}

__attribute__((noipa)) static void store_thumbnail(const uint8_t *thumbnail)
{
    const long compressed = is_fixed ? compress(thumbnail) : 0;
    pthread_mutex_lock(&cache_lock);
    cache_bytes += is_fixed ? compressed : compress(thumbnail);
    pthread_mutex_unlock(&cache_lock);
}

static void *work(void *number)
{
    char name[16];
    snprintf(name, sizeof name, "worker-%d", (int)(intptr_t)number);
    pthread_setname_np(pthread_self(), name);
    uint8_t thumbnail[SIDE * SIDE];
    for (int photo = next_photo++; photo < PHOTOS; photo = next_photo++) {
        shrink(photo, thumbnail);
        store_thumbnail(thumbnail);
    }
    return NULL;
}

static void *report_progress(void *unused)
{
    pthread_setname_np(pthread_self(), "progress");
    for (;;) {
        usleep(250000);
        fprintf(stderr, "%d of %d photos\n", next_photo < PHOTOS ? next_photo : PHOTOS, PHOTOS);
    }
    return unused;
}

int main(int argc, char **argv)
{
    is_fixed = argc > 1 && strcmp(argv[1], "--fixed") == 0;
    pthread_t progress;
    pthread_t workers[WORKERS];
    pthread_create(&progress, NULL, report_progress, NULL);
    for (intptr_t number = 0; number < WORKERS; ++number)
        pthread_create(&workers[number], NULL, work, (void *)number);
    for (int number = 0; number < WORKERS; ++number)
        pthread_join(workers[number], NULL);
    printf("%d thumbnails, %ld bytes\n", PHOTOS, cache_bytes);
    return 0;
}
