// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "util.h"

static char current_context[LINE_BYTES];

static void print_line(const char *tag, const char *fmt, va_list args)
{
	char text[2 * LINE_BYTES];

	vsnprintf(text, sizeof(text), fmt, args);
	dprintf(STDERR_FILENO, *tag ? "# %s [%s]\n" : "# %s%s\n", text, tag);
}

void note(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_line("", fmt, args);
	va_end(args);
}

void context(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(current_context, sizeof(current_context), fmt, args);
	va_end(args);
}

void complain(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_line(current_context, fmt, args);
	va_end(args);
}

void must(bool ok, const char *fmt, ...)
{
	va_list args;

	if (ok)
		return;
	va_start(args, fmt);
	print_line(current_context, fmt, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

long sys(long result, const char *what)
{
	must(result >= 0, "%s: %m", what);
	return result;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

bool file_read(const char *path, char *line)
{
	int fd = open(path, O_RDONLY);
	ssize_t got;

	if (fd < 0)
		return false;
	got = read(fd, line, LINE_BYTES - 1);
	close(fd);
	if (got < 0)
		return false;
	line[got] = '\0';
	*strchrnul(line, '\n') = '\0';
	return true;
}

long file_number(const char *path, long fallback)
{
	char line[LINE_BYTES];

	return file_read(path, line) ? strtol(line, NULL, 0) : fallback;
}

void *shared_alloc(size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	must(memory != MAP_FAILED, "mmap: %m");
	return memory;
}

pid_t child_start(void (*fn)(void *), void *arg)
{
	pid_t parent = getpid(), pid = sys(fork(), "fork");

	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() == parent)
		fn(arg);
	_exit(EXIT_SUCCESS);
}

static int reap(pid_t pid)
{
	int status;

	sys(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)), "waitpid");
	return status;
}

void child_wait(pid_t pid)
{
	int status = reap(pid);

	must(!status, "a child failed with status %#x", status);
}

void child_kill(pid_t pid)
{
	int status;

	kill(pid, SIGKILL);
	status = reap(pid);
	must(status == SIGKILL, "a child ended early with status %#x", status);
}
