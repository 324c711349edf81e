// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fixture.h"
#include "pmu.h"

#define NOBODY		65534
#define MAX_SETTINGS	16
#define RESTORE_TRIES	500

/* Shared with the tests, so that their parent can clean up after one that was killed. */
static struct settings {
	pid_t keeper;
	int count;
	struct {
		char path[LINE_BYTES];
		char text[LINE_BYTES];
	} old[MAX_SETTINGS];
} *settings;

uint64_t env_number(const char *name, uint64_t fallback)
{
	const char *text = getenv(name);
	uint64_t value;
	char *end;

	if (!text)
		return fallback;
	value = strtoull(text, &end, 0);
	must(*text >= '0' && *text <= '9' && !*end, "%s=%s is not a whole number", name, text);
	return value;
}

int file_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY), err;

	if (fd < 0)
		return -errno;
	err = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return err;
}

static void settings_restore(void)
{
	while (getpid() == settings->keeper && settings->count) {
		int i = --settings->count, tries = RESTORE_TRIES, err;

		/* The last test's children may still be closing their events. */
		while ((err = file_write(settings->old[i].path, settings->old[i].text)) == -EBUSY &&
		       --tries)
			usleep(10000);
		if (err)
			note("cannot put %s back to %s: %s", settings->old[i].path,
			     settings->old[i].text, strerror(-err));
	}
}

void settings_init(void)
{
	settings = shared_alloc(sizeof(*settings));
	settings->keeper = getpid();
	pthread_atfork(settings_restore, NULL, NULL);
	atexit(settings_restore);
}

void setting_set(const char *path, const char *text)
{
	int i = 0, err;

	while (i < settings->count && strcmp(settings->old[i].path, path))
		i++;
	if (i == settings->count) {
		must(i < MAX_SETTINGS, "too many settings");
		must(file_read(path, settings->old[i].text), "cannot read %s: %m", path);
		snprintf(settings->old[i].path, LINE_BYTES, "%s", path);
		settings->count++;
	}
	err = file_write(path, text);
	must(!err, "cannot write %s to %s: %s", text, path, strerror(-err));
}

void await_retake(void)
{
	for (int polls = 50; pmu.dropin && polls; polls--, usleep(100000)) {
		if (system("grep -qs driver=builtin /sys/kernel/debug/lazypmu/status"))
			break;
	}
}

bool policy_select(int n)
{
	static const char *const policies[] = { "lazy", "gate", "eager" };

	if (!pmu.lazy || geteuid())
		return !n;
	if (n >= ARRAY_SIZE(policies))
		return false;
	setting_set(POLICY_PARAMETER, policies[n]);
	context("policy %s", policies[n]);
	return true;
}

void become_nobody(void)
{
	sys(setgroups(0, NULL), "setgroups");
	sys(setresgid(NOBODY, NOBODY, NOBODY), "setresgid");
	sys(setresuid(NOBODY, NOBODY, NOBODY), "setresuid");
	/* The change of user cleared both of these. */
	sys(prctl(PR_SET_DUMPABLE, 1), "PR_SET_DUMPABLE");
	sys(prctl(PR_SET_PDEATHSIG, SIGKILL), "PR_SET_PDEATHSIG");
}

int klog_open(void)
{
	int klog = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);

	if (klog >= 0)
		sys(lseek(klog, 0, SEEK_END), "seek in /dev/kmsg");
	return klog;
}

int klog_count(int klog, const char *text)
{
	char record[2 * PAGE_BYTES];
	int count = 0;
	ssize_t got;

	while ((got = read(klog, record, sizeof(record) - 1)) > 0) {
		record[got] = '\0';
		count += !!strstr(record, text);
	}
	must(errno == EAGAIN, "the kernel's log overflowed or cannot be read: %m");
	return count;
}

long switches(void)
{
	struct rusage usage;

	sys(getrusage(RUSAGE_THREAD, &usage), "getrusage");
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

bool kernel_checks_itself(void)
{
	return !access("/proc/lockdep", F_OK);
}
