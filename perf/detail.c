// SPDX-License-Identifier: GPL-2.0
/*
 * The details of a sample.
 *
 * perf makes a sample's data itself on the path that we use, so the details are added
 * on its way into the event's overflow handler. A BPF program has seen the sample by
 * then: it gets the precise registers, but no branch stack and no data address.
 */
#include <linux/perf_regs.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include "host/switches.h"
#include "host/unit.h"
#include "perf/branch_kind.h"
#include "perf/calls.h"
#include "perf/detail.h"
#include "switch/hooks.h"
#include "switch/precise.h"
#include "x86/lbr.h"
#include "x86/pebs.h"

const char *lpmu_detail_objection(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->precise_ip && (attr->aux_output || (attr->sample_type & PERF_SAMPLE_TRANSACTION) ||
				 (attr->sample_regs_intr & PERF_REG_EXTENDED_MASK)))
		return "precise samples have no vector registers or transactions, nor go into a trace";
	/* perf's tool gives the members that a sampling leader reads that leader's attributes. */
	if (needs_branch_stack(event) &&
	    !(is_sampling_event(event) ? has_branch_stack(event) : attr->sample_type & PERF_SAMPLE_READ))
		return "branches are recorded only for samples that hold them";
	return NULL;
}

static bool has_branches_of_cpu(const struct lpmu_event *ev)
{
	return ev->raw.branches && !(ev->flags & LPMU_EV_OF_TASK);
}

int lpmu_detail_init(struct lpmu_event *ev)
{
	if (ev->raw.precise) {
		ev->record = kzalloc(lpmu_record_size(ev), GFP_KERNEL);
		if (!ev->record)
			return -ENOMEM;
	}
	if (has_branches_of_cpu(ev)) {
		lpmu_switches_get();
	} else if (ev->raw.branches & PERF_SAMPLE_BRANCH_CALL_STACK) {
		ev->calls = lpmu_calls_get(ev->event->hw.target);
		if (!ev->calls) {
			kfree(ev->record);
			return -ENOMEM;
		}
	}
	return 0;
}

void lpmu_detail_exit(struct lpmu_event *ev)
{
	if (has_branches_of_cpu(ev))
		lpmu_switches_put();
	if (ev->calls)
		lpmu_calls_put(ev->calls);
	kfree(ev->record);
}

/* Between related tasks, perf would swap the contexts and leave their events running. */
void lpmu_hook_follow_task(struct lpmu_event *ev, bool on)
{
	local_add(on ? 1 : -1, &ev->event->ctx->nr_no_switch_fast);
}

/* Level 1 allows a constant skid. As from the built-in driver, it gets the next instruction. */
static bool is_exact(const struct lpmu_event *ev)
{
	return ev->raw.precise > 1;
}

static u64 ip_of(const struct lpmu_event *ev)
{
	return is_exact(ev) ? ev->record->ip : ev->record->next_ip;
}

static void copy_regs(const struct lpmu_record *record, struct pt_regs *regs)
{
	unsigned long *to[] = {
		&regs->ax, &regs->cx, &regs->dx, &regs->bx, &regs->sp, &regs->bp, &regs->si, &regs->di,
		&regs->r8, &regs->r9, &regs->r10, &regs->r11, &regs->r12, &regs->r13, &regs->r14,
		&regs->r15,
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(to); i++)
		*to[i] = record->regs[i];
	regs->flags = record->flags;
}

/* This tells perf whether the task's stack is of 32 or 64 bits. A kernel thread has none. */
static u16 user_cs(void)
{
	struct pt_regs *entry = task_pt_regs(current);

	return user_mode(entry) ? entry->cs : __USER_CS;
}

/*
 * The kernel's stack has moved on since the record, and unwinding it from there would go
 * wrong. So a call chain starts at the interrupt, or is left out if that came in user mode.
 */
void lpmu_detail_regs(const struct lpmu_event *ev, struct pt_regs *interrupted, struct pt_regs *regs)
{
	bool kernel = (s64)ip_of(ev) < 0;
	bool unwinds = kernel && (ev->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN);

	*regs = *interrupted;
	if (!unwinds || user_mode(interrupted)) {
		copy_regs(ev->record, regs);
		regs->ip = ip_of(ev);
	}
	/* The ORC unwinder starts from sp, and the frame-pointer unwinder from bp. */
	if (unwinds && user_mode(interrupted)) {
		regs->sp = 0;
		regs->bp = 0;
	}
	if (kernel == !!user_mode(interrupted))
		regs->cs = kernel ? __KERNEL_CS : user_cs();
	if (is_exact(ev))
		regs->flags |= PERF_EFLAGS_EXACT;
}

static void add_record(const struct lpmu_event *ev, struct perf_sample_data *data)
{
	const struct lpmu_record *record = ev->record;
	u64 type = ev->event->attr.sample_type;

	data->ip = ip_of(ev);
	data->addr = record->address;
	data->weight = lpmu_pebs_weight(ev->desc, record);
	if (type & PERF_SAMPLE_WEIGHT)
		data->weight.full = data->weight.var1_dw;
	data->data_src.val = lpmu_pebs_source(ev->desc, ev->spec.access, record);

	data->sample_flags |= PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_TYPE |
			      PERF_SAMPLE_DATA_SRC;
	/* For a BPF program, perf has worked these out from the wrong addresses. */
	data->sample_flags &= ~(u64)(PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE |
				     PERF_SAMPLE_CODE_PAGE_SIZE);
}

/* A precise event's branches are those of its record, which the skid has not added to. */
static bool get_branch(struct lpmu_cpu *c, const struct lpmu_event *ev, unsigned int top,
		       unsigned int age, struct lpmu_branch *branch)
{
	if (!ev->record)
		return lpmu_branches_read(c, top, age, branch);
	if (age >= ev->desc->lbr.depth || struct_size(ev->record, branch, age + 1) > ev->record->size)
		return false;
	*branch = ev->record->branch[age];
	return branch->from;
}

static void fill_stack(const struct lpmu_event *ev, struct perf_branch_stack *stack)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);
	const struct lpmu_lbr *lbr = &ev->desc->lbr;
	struct lpmu_branch branch;
	unsigned int age;

	if (!lpmu_branches_are_current(c))
		return;
	if (!ev->record || branch_sample_hw_index(ev->event))
		stack->hw_idx = lpmu_branches_top(c);

	for (age = 0; get_branch(c, ev, stack->hw_idx, age, &branch); age++) {
		struct perf_branch_entry *entry = &stack->entries[stack->nr];

		if (lpmu_lbr_decode(lbr, &branch, ev->spec.branch_filter & LPMU_FILTER_INFO, entry) &&
		    lpmu_branch_is_wanted(entry, ev->raw.branches, lbr->fuses))
			stack->nr++;
	}
}

static noinline void write_with_stack(const struct lpmu_event *ev, struct perf_sample_data *data,
				      struct pt_regs *regs)
{
	DEFINE_RAW_FLEX(struct perf_branch_stack, stack, entries, LPMU_MAX_BRANCHES);
	struct perf_event *event = ev->event;

	fill_stack(ev, stack);
	/* For a BPF program, perf has made room for no stack, and may have given the rest away. */
	if (data->sample_flags & PERF_SAMPLE_BRANCH_STACK) {
		if (perf_sample_data_size(data, event) + struct_size(stack, entries, stack->nr) > U16_MAX)
			goto write;
		data->sample_flags &= ~(u64)PERF_SAMPLE_BRANCH_STACK;
		data->dyn_size -= sizeof(stack->nr);
	}
	perf_sample_save_brstack(data, event, stack, NULL);
write:
	ev->handler(event, data, regs);
}

void lpmu_detail_write(const struct lpmu_event *ev, struct perf_sample_data *data,
		       struct pt_regs *regs)
{
	if (ev->record)
		add_record(ev, data);
	if (ev->raw.branches)
		write_with_stack(ev, data, regs);
	else
		ev->handler(ev->event, data, regs);
}
