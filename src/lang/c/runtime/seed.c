/* Linked into instrumented programs. The macros in capitals that are not defined here come from
 * `os/protocol.rs`, which describes the control file and the fork server's messages.
 *
 * Nothing here allocates or changes `errno`, since the subject may depend on either. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "seed.h"

struct control {
    volatile uint64_t words[CONTROL_WORDS];
    unsigned char entries[ENTRIES];
    unsigned char regions[];
};

static struct control *control;
static size_t regions;

/* A test may start the subject with an empty environment. For that case `seed` links each test's
 * process group to its control file, and holds a lock on the folder of links until that is done. */
static int open_by_process_group(void)
{
    char path[sizeof GROUPS + 24];
    int lock = open(GROUPS, O_RDONLY);
    flock(lock, LOCK_EX);
    flock(lock, LOCK_UN);
    close(lock);
    snprintf(path, sizeof path, "%s/%ld", GROUPS, (long)getpgrp());
    return open(path, O_RDWR);
}

static struct control *attach(void)
{
    /* Outside a run there is no fault and no budget. */
    static struct control inert;
    int error = errno;
    const char *path = getenv(CONTROL_VARIABLE);
    int file = path ? open(path, O_RDWR) : open_by_process_group();
    off_t length = lseek(file, 0, SEEK_END);
    void *mapped = MAP_FAILED;
    if (length >= (off_t)sizeof inert) {
        mapped = mmap(NULL, (size_t)length, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    close(file);
    if (mapped == MAP_FAILED) {
        inert.words[BUDGET] = UINT64_MAX;
        control = &inert;
    } else {
        control = mapped;
        /* A thread that sees any regions must see the mapping too. */
        __atomic_store_n(&regions, (size_t)length - sizeof inert, __ATOMIC_RELEASE);
    }
    errno = error;
    return control;
}

unsigned __seed_slot(void)
{
    return (unsigned)(control ? control : attach())->words[SLOT];
}

int __seed_hit(unsigned region)
{
    struct control *own = control ? control : attach();
    /* Threads may lose each other's steps, which only makes the budget more generous. */
    uint64_t steps = ++own->words[STEPS];
    if (steps > own->words[BUDGET]) {
        _exit(1);
    }
    if (region < __atomic_load_n(&regions, __ATOMIC_ACQUIRE)) {
        control->regions[region] = 1;
    }
    return 1;
}

int __seed_branch(unsigned region)
{
    static __thread uint64_t path;
    __seed_hit(region);
    if (regions > 0) {
        /* The sum of each thread's own hash, which does not depend on how the threads take turns. */
        uint64_t before = path, mixed = (before ^ (region + 1)) * UINT64_C(0x9e3779b97f4a7c15);
        path = mixed ^ (mixed >> 29);
        __atomic_fetch_add(&control->words[PATH], path - before, __ATOMIC_RELAXED);
    }
    return 1;
}

int __seed_pick(unsigned region, unsigned first, unsigned end)
{
    __seed_hit(region);
    return __seed_slot() - first < end - first;
}

#if defined FORK_SERVER_VARIABLE && defined __GLIBC__
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* Makes the program start itself again and again by forking, before any of its own code has run.
 * It returns in each child. The GNU C library passes a constructor the arguments of `main`. */
__attribute__((constructor(101))) static void serve(int count, char **arguments)
{
    static char request[REQUEST_BYTES + 1];
    struct stat threads;
    int error = errno, nothing;
    if (!getenv(FORK_SERVER_VARIABLE)) {
        return;
    }
    /* Each test must run the subject's code itself, and a second thread would not survive a fork.
     * A folder has two links more than it has entries. */
    if (control || stat("/proc/self/task", &threads) != 0 || threads.st_nlink != 3
        || prctl(PR_SET_CHILD_SUBREAPER, 1UL) != 0 || write(0, "", 1) != 1) {
        _exit(1);
    }
    unsetenv(FORK_SERVER_VARIABLE);
    attach();
    nothing = open("/dev/null", O_RDONLY);
    while (recv(0, request, REQUEST_BYTES, MSG_WAITALL) == REQUEST_BYTES) {
        int answer[2];
        pid_t child = fork();
        if (child == 0) {
            char *word = request;
            for (int at = 1; at < count; at++, word += strlen(word) + 1) {
                arguments[at] = word;
            }
            dup2(nothing, 0);
            close(nothing);
            errno = error;
            return;
        }
        if (child < 0 || waitpid(child, &answer[0], 0) != child) {
            break;
        }
        answer[1] = waitpid(-1, NULL, WNOHANG) >= 0;
        if (write(0, answer, sizeof answer) != sizeof answer) {
            break;
        }
    }
    _exit(1);
}
#endif
