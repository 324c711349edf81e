/* SPDX-License-Identifier: GPL-2.0 */
/* Fatal checks, files and processes. A function that cannot do its job ends the process. */
#ifndef MEASURE_UTIL_H
#define MEASURE_UTIL_H

#include <linux/const.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array)	((size_t)((&(array))[1] - (array)))
#endif
#define GNU_ATTRIBUTE(...)	__attribute__((__VA_ARGS__))
#ifndef __printf
#define __printf(fmt, first)	GNU_ATTRIBUTE(__format__(__printf__, fmt, first))
#endif
#ifndef noinline
#define noinline		GNU_ATTRIBUTE(__noinline__)
#endif

#define PAGE_BYTES	4096
#define LINE_BYTES	256

/** note() - print a KTAP diagnostic line */
void note(const char *fmt, ...) __printf(1, 2);

/** context() - name the case that a loop has reached; failures print it */
void context(const char *fmt, ...) __printf(1, 2);

/** complain() - print a failure's message with the current context() */
void complain(const char *fmt, ...) __printf(1, 2);

/** must() - unless @ok, print the message and end this process as failed */
void must(bool ok, const char *fmt, ...) __printf(2, 3);

/** sys() - return @result of a library call, or end the process with @what and errno */
long sys(long result, const char *what);

/** now_ns() - the monotonic clock */
uint64_t now_ns(void);

/** file_read() - read the first line of @path into LINE_BYTES at @line; false if it cannot */
bool file_read(const char *path, char *line);

/** file_number() - the number in @path, or @fallback if there is no such file */
long file_number(const char *path, long fallback);

/** shared_alloc() - zeroed memory that forked children share */
void *shared_alloc(size_t bytes);

/** child_start() - run @fn(@arg) in a child that does not outlive this thread */
pid_t child_start(void (*fn)(void *), void *arg);

/** child_wait() - reap @pid, which must have ended without a failure */
void child_wait(pid_t pid);

/** child_kill() - kill and reap @pid, which must not have ended by itself */
void child_kill(pid_t pid);

#endif
