// A program for the library that logs waits to be preloaded into. Its first argument names what it does. It prints
// "ok" unless something differed from what POSIX promises.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (void)(printf("failed: %s\n", #condition), exit(9)))
#define KEPT __attribute__((noinline))

static pthread_mutex_t firstLock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t secondLock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t meeting;
static char **words;
static long counter;

#ifdef OWN_ALLOCATOR
static pthread_mutex_t heapLock = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(16) char heap[64 << 20];
static size_t heapUsed;

void *malloc(size_t size)
{
    pthread_mutex_lock(&heapLock);
    void *block = heap + heapUsed;
    heapUsed += (size + 15) / 16 * 16;
    pthread_mutex_unlock(&heapLock);
    return block;
}

void *calloc(size_t nmemb, size_t size)
{
    void *(*volatile allocate)(size_t) = malloc;
    return allocate(nmemb * size);
}

void *realloc(void *ptr, size_t size)
{
    void *block = malloc(size);
    return ptr ? memmove(block, ptr, size) : block;
}

void free(void *ptr)
{
    (void)ptr;
}
#endif

KEPT static void countUp(long times)
{
    for (long index = 0; index < times; ++index) {
        errno = EXDEV;
        pthread_mutex_lock(&firstLock);
        ++counter;
        pthread_mutex_unlock(&firstLock);
        REQUIRE(errno == EXDEV);
    }
}

static void inThreads(int count, void *(*work)(void *))
{
    pthread_t threads[8];
    pthread_barrier_init(&meeting, NULL, (unsigned)count);
    for (long index = 0; index < count; ++index)
        REQUIRE(pthread_create(&threads[index], NULL, work, (void *)index) == 0);
    for (int index = 0; index < count; ++index)
        REQUIRE(pthread_join(threads[index], NULL) == 0);
}

static void *countTogether(void *number)
{
    pthread_barrier_wait(&meeting);
    countUp(1000);
    pthread_mutex_lock(&firstLock);
    pthread_cond_broadcast(&changed);
    while (counter < 4000)
        pthread_cond_wait(&changed, &firstLock);
    pthread_mutex_unlock(&firstLock);
    return number;
}

static void threads(void)
{
    inThreads(4, countTogether);
    REQUIRE(counter == 4000);
}

KEPT static void *napHolding(void *number)
{
    pthread_barrier_wait(&meeting);
    for (int round = 0; round < 10; ++round) {
        pthread_mutex_lock(&firstLock);
        usleep(5000);
        pthread_mutex_unlock(&firstLock);
        usleep(500);
    }
    return number;
}

static void naps(void)
{
    inThreads(3, napHolding);
}

KEPT static void *crossLocks(void *number)
{
    pthread_mutex_lock(number ? &firstLock : &secondLock);
    pthread_barrier_wait(&meeting);
    pthread_mutex_lock(number ? &secondLock : &firstLock);
    return number;
}

static void deadlock(void)
{
    inThreads(2, crossLocks);
}

static void children(void)
{
    for (int kind = 0; kind < 3; ++kind) {
        const pid_t child = kind == 2 ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
        countUp(100);
        if (child == 0 && kind == 1)
            execl("/proc/self/exe", words[0], "killed", (char *)NULL);
        if (child == 0)
            _exit(7);
        int status = 0;
        REQUIRE(waitpid(child, &status, 0) == child);
        REQUIRE(kind == 1 ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == 7);
    }
}

static void killed(void)
{
    countUp(100);
    raise(SIGKILL);
}

static int signalPipe[2];

static void onAlarm(int number)
{
    const int error = errno;
    char byte = (char)number;
    if (write(signalPipe[1], &byte, 1) != 1 || read(signalPipe[0], &byte, 1) != 1)
        _exit(8);
    errno = error;
}

static void signals(void)
{
    REQUIRE(pipe(signalPipe) == 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = onAlarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    countUp(200000);
    REQUIRE(usleep(900000) == -1 && errno == EINTR);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

static void unlockOnCancel(void *lock)
{
    ++counter;
    pthread_mutex_unlock(lock);
}

static void *waitForEver(void *unused)
{
    pthread_mutex_lock(&firstLock);
    pthread_cleanup_push(unlockOnCancel, &firstLock);
    while (!unused)
        pthread_cond_wait(&changed, &firstLock);
    pthread_cleanup_pop(1);
    return unused;
}

static void cancellation(void)
{
    pthread_t thread;
    void *result = NULL;
    pthread_create(&thread, NULL, waitForEver, NULL);
    pthread_cancel(thread);
    REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && counter == 1);
    REQUIRE(pthread_mutex_trylock(&firstLock) == 0);
}

static void plugin(void)
{
    void *library = dlopen(words[2], RTLD_NOW | RTLD_LOCAL);
    REQUIRE(library != NULL);
    REQUIRE(((long (*)(void))dlsym(library, "sumInParallel"))() == 4950);
}

static void descriptors(void)
{
    closefrom(3);
    countUp(5000);
    REQUIRE(dup(1) == 3);
}

static void pipes(void)
{
    int ends[2];
    char line[32];
    REQUIRE(pipe(ends) == 0);
    FILE *out = fdopen(ends[1], "w");
    fprintf(out, "%s\n", words[2]);
    fclose(out);
    REQUIRE(fgets(line, sizeof line, fdopen(ends[0], "r")) && strncmp(line, words[2], strlen(words[2])) == 0);
}

/// The pipe gets the number of a file that was closed unseen.
static void splices(void)
{
    int ends[2];
    char byte = 0;
    const int program = open(words[0], O_RDONLY);
    const int file = dup(program);
    REQUIRE(read(file, &byte, 1) == 1 && syscall(SYS_close, file) == 0);
    REQUIRE(pipe(ends) == 0 && ends[0] == file);
    REQUIRE(splice(program, NULL, ends[1], NULL, 1, 0) == 1 && read(ends[0], &byte, 1) == 1 && byte == 'E');
}

static void sandbox(void)
{
    struct sock_filter filter[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 1),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}) == 0);
    countUp(5000);
}

static void *dieHolding(void *lock)
{
    pthread_mutex_lock(lock);
    return NULL;
}

static void robust(void)
{
    pthread_mutex_t lock;
    pthread_mutexattr_t attributes;
    pthread_t thread;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&lock, &attributes);
    pthread_create(&thread, NULL, dieHolding, &lock);
    pthread_join(thread, NULL);
    REQUIRE(pthread_mutex_lock(&lock) == EOWNERDEAD);
    pthread_mutex_unlock(&lock);
    REQUIRE(pthread_mutex_lock(&lock) == ENOTRECOVERABLE);
}

static void inversion(void)
{
    for (int round = 0; round < 2; ++round) {
        pthread_mutex_lock(round ? &firstLock : &secondLock);
        pthread_mutex_lock(round ? &secondLock : &firstLock);
        pthread_mutex_unlock(&firstLock);
        pthread_mutex_unlock(&secondLock);
    }
}

KEPT static void answer(void)
{
    usleep(4000);
}

/// Two processes take turns at a shared lock, and then one answers the other over a socket.
static void processes(void)
{
    pthread_mutex_t *lock = mmap(NULL, sizeof *lock, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attributes;
    int ends[2];
    char byte = 0;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(lock, &attributes);
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    const pid_t child = fork();
    for (int round = 0; round < 20; ++round) {
        pthread_mutex_lock(lock);
        pthread_mutex_unlock(lock);
        if (child == 0) {
            REQUIRE(read(ends[0], &byte, 1) == 1);
            answer();
        }
        REQUIRE(write(ends[child != 0], &byte, 1) == 1 && (child == 0 || read(ends[1], &byte, 1) == 1));
    }
    if (child == 0)
        _exit(0);
    wait(NULL);
}

static void *spinForLock(void *number)
{
    pthread_barrier_wait(&meeting);
    for (int round = 0; round < 20; ++round) {
        while (pthread_mutex_trylock(&firstLock) != 0) {
        }
        usleep(1000);
        pthread_mutex_unlock(&firstLock);
        usleep(100);
    }
    return number;
}

static void tries(void)
{
    const struct timespec never = {0, -1};
    pthread_rwlock_t unheld = PTHREAD_RWLOCK_INITIALIZER;
    REQUIRE(pthread_rwlock_timedrdlock(&unheld, &never) == EINVAL);
    REQUIRE(nanosleep((const struct timespec *)8, NULL) == -1 && errno == EFAULT);
    inThreads(2, spinForLock);
}

static void spinFor(long nanoseconds)
{
    struct timespec start;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do {
        clock_gettime(CLOCK_MONOTONIC, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < nanoseconds);
}

static void repeats(void)
{
    for (int round = 0; round < 3000; ++round) {
        countUp(2);
        pthread_mutex_lock(&secondLock);
        spinFor(5000);
        pthread_mutex_unlock(&secondLock);
        spinFor(2000);
    }
}

static long peakKilobytes(void)
{
    struct rusage use;
    getrusage(RUSAGE_SELF, &use);
    return use.ru_maxrss;
}

static void flood(void)
{
    const long before = peakKilobytes();
    countUp(5000000);
    REQUIRE(peakKilobytes() - before < 1024);
}

int main(int argc, char **argv)
{
#define MODE(name)                                                                                                     \
    {                                                                                                                  \
        #name, name                                                                                                    \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {MODE(threads),      MODE(naps),      MODE(deadlock),    MODE(children), MODE(killed),  MODE(signals),
                 MODE(cancellation), MODE(plugin),    MODE(descriptors), MODE(pipes),    MODE(sandbox), MODE(flood),
                 MODE(robust),       MODE(inversion), MODE(processes),   MODE(tries),    MODE(repeats), MODE(splices)};
    words = argv;
    for (size_t index = 0; argc > 1 && index < sizeof modes / sizeof *modes; ++index) {
        if (strcmp(argv[1], modes[index].name) == 0) {
            modes[index].run();
            puts("ok");
            return 0;
        }
    }
    return 2;
}
