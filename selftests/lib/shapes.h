/* SPDX-License-Identifier: GPL-2.0 */
/* Programs whose branches, calls and accesses to memory are known. Each other_*() is a copy. */
#ifndef SELFTESTS_SHAPES_H
#define SELFTESTS_SHAPES_H

#define MAX_DEPTH	40
#define LINK_BYTES	8
#define WALK_STRIDE	64
#define WALK_LENGTH	5

#ifndef __ASSEMBLER__

#include <stdint.h>

/* Whether @address is in the function @name, which is one of those below. */
#define IS_IN(name, address) ({								\
	extern const char name##_end[];							\
	(address) - (uintptr_t)name < (uintptr_t)name##_end - (uintptr_t)name;		\
})

/* The branches of one turn of trail(), in their order. */
enum { TRAIL_CALL, TRAIL_RETURN, TRAIL_JUMP, TRAIL_LOOP, TRAIL_BRANCHES };

extern const struct step {
	uint64_t from, to;
} trail_steps[TRAIL_BRANCHES];

void trail(long turns);
void other_trail(long turns);

/* Calls @fn(@arg) at the end of a chain of @depth calls, which must be an even number. */
void descend(const void *arg, void *fn, long depth);
void other_descend(const void *arg, void *fn, long depth);

/* The address of the call in descend() that is @age calls above @fn. */
static inline uint64_t descent_call(int age)
{
	extern const char descend_end[];
	const int last_jump_bytes = 2;

	return (uintptr_t)descend_end - last_jump_bytes - LINK_BYTES * (age + 1);
}

/* Loads the first word of each of @lines lines, and stores the second. */
void walk(void *array, long lines);

/* The addresses of the instructions in its loop. The load is the first, and the store follows. */
extern const uint64_t walk_steps[WALK_LENGTH];

#endif
#endif
