/* SPDX-License-Identifier: GPL-2.0 */
/* A process for events to be attached to, which runs, forks and calls exec when it is told to. */
#ifndef SELFTESTS_PUPPET_H
#define SELFTESTS_PUPPET_H

#include <poll.h>
#include <sys/socket.h>

#include "system.h"

#define PUPPET_AFTER_EXEC	"LAZYPMU_TEST_PUPPET"

/**
 * enum puppet_order - what a puppet can be told
 * @PUPPET_RUN: answer, and then run and sleep for a moment while the test goes on
 * @PUPPET_FORK: fork a child that runs for a moment, and wait for it
 * @PUPPET_BREED: fork a child that lives until puppet_forget(), even if the puppet does not
 * @PUPPET_EXEC: execute this program again, and go on taking orders
 */
enum puppet_order { PUPPET_RUN, PUPPET_FORK, PUPPET_BREED, PUPPET_EXEC };

/**
 * struct puppet - the test's link to one
 * @pid: its process
 * @socket: takes its orders, and gives a byte whenever it is ready for the next
 */
struct puppet {
	pid_t pid;
	int socket;
};

static inline void puppet_run(void *unused)
{
	for (int i = 0; i < 3; i++) {
		spin(20000);
		usleep(100);
	}
}

/* A puppet has its end of the socket as standard input. */
static inline void puppet_obey(void)
{
	char order = PUPPET_RUN;

	while (write(STDIN_FILENO, &order, 1) == 1) {
		if (order == PUPPET_RUN)
			puppet_run(NULL);
		if (read(STDIN_FILENO, &order, 1) != 1)
			break;
		if (order == PUPPET_FORK)
			child_wait(child_start(puppet_run, NULL));
		if (order == PUPPET_BREED && !sys(fork(), "fork")) {
			poll(&(struct pollfd) { .fd = STDIN_FILENO }, 1, -1);
			break;
		}
		if (order == PUPPET_EXEC) {
			setenv(PUPPET_AFTER_EXEC, "1", 1);
			sys(execl("/proc/self/exe", "puppet", NULL), "exec");
		}
	}
	_exit(EXIT_SUCCESS);
}

static void GNU_ATTRIBUTE(constructor) puppet_after_exec(void)
{
	if (getenv(PUPPET_AFTER_EXEC))
		puppet_obey();
}

static inline void puppet_main(void *socket)
{
	sys(dup2(*(int *)socket, STDIN_FILENO), "dup2");
	/* Its copies of the test's descriptors would keep events open. */
	closefrom(STDERR_FILENO + 1);
	puppet_obey();
}

static inline void puppet_await(const struct puppet *puppet)
{
	char answer;

	must(read(puppet->socket, &answer, 1) == 1, "a puppet has died");
}

/** puppet_start() - fork a puppet; child_kill() ends it */
static inline struct puppet puppet_start(void)
{
	struct puppet puppet;
	int ends[2];

	sys(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair");
	puppet = (struct puppet) { child_start(puppet_main, &ends[1]), ends[0] };
	close(ends[1]);
	puppet_await(&puppet);
	return puppet;
}

/** puppet_tell() - give @order, and wait for the answer */
static inline void puppet_tell(const struct puppet *puppet, char order)
{
	sys(write(puppet->socket, &order, 1), "write to a puppet");
	puppet_await(puppet);
}

/** puppet_forget() - close the link to a dead puppet, which ends the children that it has bred */
static inline void puppet_forget(const struct puppet *puppet)
{
	close(puppet->socket);
}

#endif
