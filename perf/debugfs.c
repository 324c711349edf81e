// SPDX-License-Identifier: GPL-2.0
/*
 * lazypmu/status in debugfs: each CPU's counters, and whose they are. It shows
 * other users' events, so it is for root alone.
 */
#include <linux/cpu.h>
#include <linux/debugfs.h>
#include <linux/sched.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>

#include "host/unit.h"
#include "perf/debugfs.h"

static struct dentry *dir;

static const char *state_of(const struct lpmu_cpu *c, unsigned int pmd)
{
	const struct lpmu_event *ev = c->event[pmd];

	if (!(c->assigned & BIT(pmd)))
		return c->allowed & BIT(pmd) ? "idle" : "unusable";
	if (!ev->live)
		return "stopped";
	return ev->flags & LPMU_EV_SAMPLING ? "sampling" : "counting";
}

void lpmu_show_task(struct seq_file *m, pid_t pid, const char *comm)
{
	seq_printf(m, " pid=%d", pid);
	if (pid < 0)
		return;
	seq_puts(m, " comm=");
	seq_escape_mem(m, comm, strnlen(comm, TASK_COMM_LEN),
		       ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, " \\");
}

/* An event of a task is on this CPU only while that task is the current one. */
static void show_event(struct seq_file *m, const struct lpmu_event *ev)
{
	const struct perf_event *event = ev->event;

	seq_printf(m, " id=%llu type=%u config=%#llx config1=%#llx pinned=%d",
		   event->id, event->attr.type, ev->raw.config, ev->raw.config1,
		   event->group_leader->attr.pinned);
	lpmu_show_task(m, event->attach_state & PERF_ATTACH_TASK ? task_pid_nr(current) : -1,
		       current->comm);
}

static void show_pmd(struct seq_file *m, const struct lpmu_cpu *c, unsigned int pmd)
{
	const struct lpmu_desc *desc = c->regs.desc;
	u64 pmcs = lpmu_dep_pmcs(desc, pmd, LPMU_NONE);
	const char *comma = "";
	unsigned int pmc;

	if (c->regs.used_pmds & BIT(pmd))
		pmcs = c->regs.uses[pmd];

	seq_printf(m, " pmd=%u name=%s state=%s pmcs=", pmd, desc->pmd[pmd].name,
		   state_of(c, pmd));
	lpmu_for_each(pmc, pmcs) {
		seq_printf(m, "%s%s", comma, desc->pmc[pmc].name);
		comma = ",";
	}
	if (c->assigned & BIT(pmd))
		show_event(m, c->event[pmd]);
	seq_putc(m, '\n');
}

static void show_pmu(struct seq_file *m, const struct lpmu_cpu *c, const struct lpmu_unit *unit)
{
	const char *name = unit->name;
	const struct lpmu_regs *r = &c->regs;
	const struct lpmu_stats *s = &c->stats;
	unsigned int cpu = smp_processor_id(), pmd;

	seq_printf(m, "cpu=%u pmu=%s used_pmds=%#x used_pmcs=%#llx dirty_pmds=%#x",
		   cpu, name, r->used_pmds, lpmu_used_pmcs(r), r->dirty);
	seq_printf(m, " writes=%llu reads=%llu avoided=%llu scrubs=%llu moves=%llu",
		   r->writes, r->reads, s->avoided + r->skipped, s->scrubs, s->moves);
	seq_printf(m, " interrupts=%llu throttles=%llu", s->interrupts, s->throttles);
	if (unit->show)
		unit->show(m);
	seq_putc(m, '\n');

	lpmu_for_each(pmd, r->desc->pmd_mask) {
		seq_printf(m, "cpu=%u pmu=%s", cpu, name);
		show_pmd(m, c, pmd);
	}
}

/* Interrupts are off, so no event can come or go. */
static void show_this_cpu(void *m)
{
	struct lpmu_unit *unit;

	lpmu_for_each_unit(unit) {
		const struct lpmu_cpu *c = this_cpu_ptr(unit->cpu);

		if (c->regs.desc)
			show_pmu(m, c, unit);
	}
}

static int status_show(struct seq_file *m, void *unused)
{
	unsigned int cpu;

	cpus_read_lock();
	for_each_online_cpu(cpu)
		smp_call_function_single(cpu, show_this_cpu, m, true);
	cpus_read_unlock();
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(status);

void __init lpmu_debugfs_init(void)
{
	dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("status", 0400, dir, NULL, &status_fops);
}

void lpmu_debugfs_exit(void)
{
	debugfs_remove(dir);
}
