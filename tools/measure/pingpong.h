/* SPDX-License-Identifier: GPL-2.0 */
/* Two tasks on one CPU that pass a byte through pipes: each round trip is two switches. */
#ifndef MEASURE_PINGPONG_H
#define MEASURE_PINGPONG_H

#include <pthread.h>

#include "work.h"

/**
 * struct pingpong - the caller's link to its peer
 * @pid: the peer's process, or 0 if it is a thread
 * @thread: the peer's thread
 * @turn: what the peer does with @arg between ping and pong, or NULL
 * @arg: for @turn
 * @ping: the pipe to the peer
 * @pong: the pipe back
 */
struct pingpong {
	pid_t pid;
	pthread_t thread;
	void (*turn)(void *arg);
	void *arg;
	int ping[2], pong[2];
};

/** pingpong_open() - make the pipes only, for two scripts to use */
void pingpong_open(struct pingpong *pp);

/** pingpong_start() - fork a peer; it inherits the caller's CPU and any right to RDPMC */
void pingpong_start(struct pingpong *pp, void (*turn)(void *), void *arg);

/** pingpong_start_thread() - the same with a thread */
void pingpong_start_thread(struct pingpong *pp, void (*turn)(void *), void *arg);

/** pingpong_rounds() - make @rounds round trips */
void pingpong_rounds(struct pingpong *pp, int rounds);

/** pingpong_script() - append one round trip to @work, as the @peer or as its caller */
void pingpong_script(struct pingpong *pp, struct work *work, bool peer);

/** pingpong_stop() - end the peer, which must not have failed */
void pingpong_stop(struct pingpong *pp);

#endif
