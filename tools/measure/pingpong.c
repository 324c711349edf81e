// SPDX-License-Identifier: GPL-2.0
#include <sys/syscall.h>
#include <unistd.h>

#include "pingpong.h"

static const char play = 1, quit;

static void serve(void *arg)
{
	struct pingpong *pp = arg;
	char byte;

	while (sys(read(pp->ping[0], &byte, 1), "read a ping") && byte == play) {
		if (pp->turn)
			pp->turn(pp->arg);
		sys(write(pp->pong[1], &byte, 1), "write a pong");
	}
}

static void *serve_thread(void *arg)
{
	serve(arg);
	return NULL;
}

void pingpong_open(struct pingpong *pp)
{
	sys(pipe(pp->ping), "pipe");
	sys(pipe(pp->pong), "pipe");
}

void pingpong_start(struct pingpong *pp, void (*turn)(void *), void *arg)
{
	*pp = (struct pingpong) { .turn = turn, .arg = arg };
	pingpong_open(pp);
	pp->pid = child_start(serve, pp);
	/* So that a peer that fails gives the end of the file, rather than a wait. */
	close(pp->pong[1]);
}

void pingpong_start_thread(struct pingpong *pp, void (*turn)(void *), void *arg)
{
	*pp = (struct pingpong) { .turn = turn, .arg = arg };
	pingpong_open(pp);
	must(!pthread_create(&pp->thread, NULL, serve_thread, pp), "cannot start a thread");
}

void pingpong_rounds(struct pingpong *pp, int rounds)
{
	char byte;

	while (rounds--)
		must(write(pp->ping[1], &play, 1) == 1 && read(pp->pong[0], &byte, 1) == 1,
		     "the peer is gone");
}

void pingpong_script(struct pingpong *pp, struct work *work, bool peer)
{
	static char byte;

	if (peer)
		work_call(work, SYS_read, pp->ping[0], (long)&byte, 1);
	work_call(work, SYS_write, peer ? pp->pong[1] : pp->ping[1], (long)&play, 1);
	if (!peer)
		work_call(work, SYS_read, pp->pong[0], (long)&byte, 1);
}

void pingpong_stop(struct pingpong *pp)
{
	sys(write(pp->ping[1], &quit, 1), "stop the peer");
	if (pp->pid) {
		child_wait(pp->pid);
	} else {
		pthread_join(pp->thread, NULL);
		close(pp->pong[1]);
	}
	close(pp->ping[0]);
	close(pp->ping[1]);
	close(pp->pong[0]);
}
