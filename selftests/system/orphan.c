// SPDX-License-Identifier: GPL-2.0
/*
 * A software event that has shared a group with one of the module's events points at the module
 * until it is closed, whatever becomes of that group. Once the module's event has gone, it is an
 * orphan. It must hold the module for as long as it is open, and no longer.
 */
#include "module.h"
#include "puppet.h"

/* Together these outlast the time in which the module notices that it is free. */
#define LOOKS		4
#define LOOK_US		300000

/**
 * enum fate - what happens to the orphan
 * @STAYS: nothing
 * @EXEC: its task calls exec, and it has remove_on_exec
 * @EXIT: its task exits
 * @OFFLINE: its CPU goes offline, and comes back
 * @MAPPED: its descriptor is closed, but it is still mapped
 * @REPLACED: another software event joins its group, and then it is closed
 */
enum fate { STAYS, EXEC, EXIT, OFFLINE, MAPPED, REPLACED };

/* The software event is the group's leader, not a member. */
#define LEADS		_BITUL(0)
/* The group counts the second CPU, not a task. */
#define CPU_WIDE	_BITUL(1)
/* A child of the task has inherited the group, and lives to the end. */
#define INHERITED	_BITUL(2)
/* The module's event is closed after the orphan has met its fate, not before. */
#define LATE		_BITUL(3)

FIXTURE(orphan) {};

FIXTURE_VARIANT(orphan) {
	enum fate fate;
	unsigned long flags;
};

FIXTURE_VARIANT_ADD(orphan, member_of_a_task) { STAYS };
FIXTURE_VARIANT_ADD(orphan, leader_of_a_cpu) { STAYS, LEADS | CPU_WIDE };
FIXTURE_VARIANT_ADD(orphan, member_of_a_cpu) { STAYS, CPU_WIDE };
FIXTURE_VARIANT_ADD(orphan, member_removed_on_exec) { EXEC };
FIXTURE_VARIANT_ADD(orphan, inherited_leader_removed_on_exec) { EXEC, LEADS | INHERITED | LATE };
FIXTURE_VARIANT_ADD(orphan, member_of_a_dead_task) { EXIT, LATE };
FIXTURE_VARIANT_ADD(orphan, leader_of_a_dead_task) { EXIT, LEADS };
FIXTURE_VARIANT_ADD(orphan, inherited_member_of_a_dead_task) { EXIT, INHERITED };
FIXTURE_VARIANT_ADD(orphan, member_of_an_unplugged_cpu) { OFFLINE, CPU_WIDE };
FIXTURE_VARIANT_ADD(orphan, leader_of_an_unplugged_cpu) { OFFLINE, LEADS | CPU_WIDE | LATE };
FIXTURE_VARIANT_ADD(orphan, member_that_is_only_mapped) { MAPPED };
FIXTURE_VARIANT_ADD(orphan, member_that_joined_an_orphan) { REPLACED, LEADS };

FIXTURE_SETUP(orphan)
{
}

FIXTURE_TEARDOWN(orphan)
{
}

/**
 * struct scene - the events of one test
 * @flags: those of the variant
 * @task: the task that they count, unless they count a CPU
 * @ours: the module's event
 * @orphan: the software event of its group, or -1 if only @page is left
 * @page: a mapping of @orphan, or NULL
 * @bystander: a software event of the same task or CPU that is in no group
 */
struct scene {
	unsigned long flags;
	struct puppet task;
	int ours, orphan, bystander;
	struct perf_event_mmap_page *page;
};

static int scene_open(const struct scene *scene, struct perf_event_attr attr, int leader)
{
	attr.disabled = 0;
	attr.inherit = !!(scene->flags & INHERITED);
	if (scene->flags & CPU_WIDE)
		return event_open_at(&attr, -1, cpu_number(1), leader);
	return event_open_at(&attr, scene->task.pid, -1, leader);
}

static struct scene scene_start(struct perf_event_attr ours, enum fate fate, unsigned long flags)
{
	struct perf_event_attr software = software_attr(PERF_COUNT_SW_PAGE_FAULTS);
	struct scene scene = { .flags = flags, .task = puppet_start() };

	scene.bystander = scene_open(&scene, software, -1);
	software.remove_on_exec = fate == EXEC;
	if (flags & LEADS) {
		scene.orphan = scene_open(&scene, software, -1);
		scene.ours = scene_open(&scene, ours, scene.orphan);
	} else {
		scene.ours = scene_open(&scene, ours, -1);
		scene.orphan = scene_open(&scene, software, scene.ours);
	}
	puppet_tell(&scene.task, flags & INHERITED ? PUPPET_BREED : PUPPET_RUN);
	return scene;
}

static void meet_fate(struct scene *scene, enum fate fate)
{
	int old = scene->orphan;

	switch (fate) {
	case STAYS:
		break;
	case EXEC:
		puppet_tell(&scene->task, PUPPET_EXEC);
		break;
	case EXIT:
		child_kill(scene->task.pid);
		break;
	case OFFLINE:
		cpu_set_online(1, false);
		cpu_set_online(1, true);
		break;
	case MAPPED:
		scene->page = event_map(old);
		scene->orphan = -1;
		close(old);
		break;
	case REPLACED:
		scene->orphan = scene_open(scene, software_attr(PERF_COUNT_SW_PAGE_FAULTS), old);
		close(old);
		break;
	}
}

/* Each of these makes perf walk lists in which the module's PMU has been. */
static void use_perf_without_the_module(const struct scene *scene, enum fate fate)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_PAGE_FAULTS);

	event_disable(scene->bystander);
	event_enable(scene->bystander);
	close(event_open_at(&attr, -1, cpu_number(1), -1));
	if (fate != EXIT) {
		puppet_tell(&scene->task, PUPPET_FORK);
		child_kill(scene->task.pid);
	}
	puppet_forget(&scene->task);
	close(scene->bystander);
}

static void must_hold_until_closed(struct perf_event_attr ours, enum fate fate, unsigned long flags)
{
	struct scene scene = scene_start(ours, fate, flags);

	if (!(flags & LATE))
		close(scene.ours);
	meet_fate(&scene, fate);
	if (flags & LATE)
		close(scene.ours);

	must_refuse_unload();
	for (int look = 0; look < LOOKS; look++) {
		usleep(LOOK_US);
		must_refuse_unload();
	}
	if (scene.page) {
		event_unmap(scene.page);
	} else {
		event_disable(scene.orphan);
		event_ioctl(scene.orphan, PERF_EVENT_IOC_RESET, 0);
		event_count(scene.orphan);
		close(scene.orphan);
	}
	unload_when_released();
	use_perf_without_the_module(&scene, fate);
	load();
}

TEST_F(orphan, holds_the_module)
{
	REQUIRE_MODULE();
	REQUIRE_TWO_CPUS();
	refresh();
	must_hold_until_closed(event_attr("branches"), variant->fate, variant->flags);
}

/* An event of Branch Monitoring follows one task, and cannot be inherited. */
FIXTURE(bm_orphan) {};

FIXTURE_VARIANT(bm_orphan) {
	enum fate fate;
	unsigned long flags;
};

FIXTURE_VARIANT_ADD(bm_orphan, member_of_a_task) { STAYS };
FIXTURE_VARIANT_ADD(bm_orphan, member_removed_on_exec) { EXEC };
FIXTURE_VARIANT_ADD(bm_orphan, leader_of_a_dead_task) { EXIT, LEADS };

FIXTURE_SETUP(bm_orphan)
{
}

FIXTURE_TEARDOWN(bm_orphan)
{
}

TEST_F(bm_orphan, holds_the_module)
{
	REQUIRE_MODULE();
	REQUIRE_TWO_CPUS();
	refresh();
	REQUIRE(bm_present(), "there is no " BM_PMU " on this CPU");
	must_hold_until_closed(bm_event_attr(), variant->fate, variant->flags);
}

PMU_TEST_MAIN
