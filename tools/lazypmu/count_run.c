// SPDX-License-Identifier: GPL-2.0
/* Counts what a command does in user mode, and refuses any count that is not whole. */
#include <fcntl.h>
#include <spawn.h>
#include <sys/personality.h>
#include <sys/wait.h>

#include "count.h"
#include "event.h"

/* The header knows perf's generic names and terms. A vendor's name is looked up as plan does. */
static void parse_event(struct event *event, struct perf_event_attr *attr)
{
	static struct machine machine;
	const char *why, *name;

	if (matches("*[:/]*([uhGHIDepPSW])k*([ukhGHIDepPSW])", event->text) ||
	    strchr(event->brace_modes ?: "", 'k'))
		die(EXIT_USAGE, "'%s': count takes user mode only", event->text);
	if (!lazypmu_parse(event->text, attr))
		return;
	why = machine_here(&machine, ANY_CPU);
	if (why)
		die(EXIT_CANNOT, "%s; lazypmu-vm runs a command on an emulated PMU", why);
	event_resolve(event, &machine);
	if (event->missing)
		die(EXIT_USAGE, "'%s': %s", event->text, event->missing);
	name = event->perf;
	if (needs_counter(event) && !exists(LAZYPMU_SYSFS))
		name = format("%s%s", builtin_pmu() ?: "cpu", strchr(name, '/'));
	if (lazypmu_parse(name, attr))
		die(EXIT_USAGE, "'%s': count does not take this event", event->text);
}

/* The event stays off in this process. The child inherits it, and its exec turns it on. */
static int open_event(struct event *event, int leader)
{
	struct perf_event_attr attr;
	int fd;

	parse_event(event, &attr);
	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;
	attr.inherit = 1;
	attr.disabled = leader < 0;
	attr.enable_on_exec = leader < 0;
	attr.read_format = READ_TIMES;
	fd = event_try(&attr, 0, -1, leader);
	if (fd < 0 && leader >= 0 && event_try(&attr, 0, -1, -1) >= 0)
		die(EXIT_CANNOT, "'%s' does not fit beside the events before it, %s", event->text,
		    "so the counts would be multiplexed; 'lazypmu plan' splits such a list");
	if (fd < 0)
		die(EXIT_CANNOT, "cannot count '%s': %s; 'lazypmu doctor' says why, %s", event->text,
		    strerror(-fd), "and lazypmu-vm runs a command on an emulated PMU");
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
}

static void run_to_end(char **command)
{
	posix_spawn_file_actions_t actions;
	int status;
	pid_t child;

	if (personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE) < 0)
		die(EXIT_CANNOT, "cannot turn address randomisation off: %m");
	posix_spawn_file_actions_init(&actions);
	/* Standard output must hold nothing but the JSON. */
	if (want_json)
		posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	errno = posix_spawnp(&child, *command, &actions, NULL, command, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (errno || waitpid(child, &status, 0) < 0)
		die(EXIT_CANNOT, "cannot run %s: %m", *command);
	if (WIFSIGNALED(status))
		die(EXIT_CANNOT, "%s was killed: %s", *command, strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status))
		die(EXIT_CANNOT, "%s failed with status %d", *command, WEXITSTATUS(status));
}

void count_run(struct event_list *list, char **command, u64 *counts)
{
	int fds[MAX_EVENTS];

	/* One group, so that the kernel refuses a list that is too long before anything runs. */
	for (int n = 0; n < list->count; n++)
		fds[n] = open_event(&list->events[n], n ? fds[0] : -1);
	run_to_end(command);
	for (int n = 0; n < list->count; n++) {
		struct lazypmu_value value;

		if (read(fds[n], &value, sizeof(value)) != sizeof(value) || !value.enabled)
			die(EXIT_CANNOT, "'%s' was not counted; is %s set-user-ID?",
			    list->events[n].text, *command);
		if (value.running != value.enabled)
			die(EXIT_CANNOT, "'%s' was multiplexed, and had a counter for %d%% of the time: %s",
			    list->events[n].text, (int)(100.0 * value.running / value.enabled),
			    "other events held the counters, or the command ran on another type of core");
		counts[n] = value.count;
	}
}
