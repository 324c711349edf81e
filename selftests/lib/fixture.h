/* SPDX-License-Identifier: GPL-2.0 */
/* A test's surroundings: settings that are put back, its user, and the kernel's log. */
#ifndef SELFTESTS_FIXTURE_H
#define SELFTESTS_FIXTURE_H

#include "util.h"

#define POLICY_PARAMETER	"/sys/module/lazypmu/parameters/switch_policy"

/** env_number() - the number in environment variable @name, or @fallback if it is not set */
uint64_t env_number(const char *name, uint64_t fallback);

/** await_retake() - in drop-in mode, let lazypmu get back the CPUs that an earlier test gave away */
void await_retake(void);

/** file_write() - write @text to @path; returns 0 or a negative errno */
int file_write(const char *path, const char *text);

/** settings_init() - undo every setting_set() before each later fork here, and at exit */
void settings_init(void);

/** setting_set() - write @text to @path until the test ends, however it ends */
void setting_set(const char *path, const char *text);

/**
 * policy_select() - switch to the @n-th policy; no event may be open
 *
 * Return: false past the last one. The built-in driver has just one, as has an unprivileged run.
 */
bool policy_select(int n);

#define for_each_policy(n)	for (int n = 0; policy_select(n); n++)

/** become_nobody() - drop root and every capability */
void become_nobody(void);

/** klog_open() - start following the kernel's log; negative without the privilege */
int klog_open(void);

/** klog_count() - how many new lines hold @text; consumes them all */
int klog_count(int klog, const char *text);

/** switches() - how often this thread has been switched out */
long switches(void);

/** kernel_checks_itself() - whether the kernel has lockdep, which distorts its costs */
bool kernel_checks_itself(void);

#endif
