// SPDX-License-Identifier: GPL-2.0
/*
 * Finding out about the hardware: the types of core, the counters that cannot
 * be used, and what an access costs.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "compat.h"

#include <linux/delay.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <asm/hypervisor.h>

#include "host/probe.h"
#include "host/unit.h"
#include "host/verify.h"
#include "switch/life.h"

/* No CPU has more types of core than this. */
#define LPMU_MAX_TYPES	4

/* How long a counter may take to show that it counts. */
#define PROBE_US	20
/* More than a hypervisor adds to a counter for the instructions that it emulates meanwhile. */
#define LEAST_COUNT	100

/* Grows as CPUs come online, and is read without a lock. */
static struct lpmu_type *types[LPMU_MAX_TYPES];
static DEFINE_PER_CPU(struct lpmu_type *, cpu_type);

/* What the registers hold on the CPU that is being probed; there is one at a time. */
static struct lpmu_regs scratch;

void (*lpmu_probe_lender)(smp_call_func_t fn, void *arg);

static void probe_cpuid(const struct lpmu_probe *probe, u32 leaf, u32 subleaf, u32 regs[4])
{
	cpuid_count(leaf, subleaf, &regs[0], &regs[1], &regs[2], &regs[3]);
}

static int probe_rdmsr(const struct lpmu_probe *probe, u32 addr, u64 *value)
{
	return rdmsrq_safe(addr, value);
}

static bool probe_writable(const struct lpmu_probe *probe, u32 addr, u64 bits)
{
	guard(irqsave)();
	if (!lpmu_verify_bits(addr, bits))
		return true;
	pr_warn("MSR %#x cannot be written, and its PMU is left out\n", addr);
	return false;
}

const struct lpmu_probe lpmu_this_cpu = {
	.cpuid = probe_cpuid,
	.rdmsr = probe_rdmsr,
	.writable = probe_writable,
};

struct lpmu_type *lpmu_type(unsigned int i)
{
	/* Pairs with the release in lpmu_describe_cpu(). */
	return i < LPMU_MAX_TYPES ? smp_load_acquire(&types[i]) : NULL;
}

static bool same_type(const struct lpmu_desc *a, const struct lpmu_desc *b)
{
	return a->core_type == b->core_type && a->pmd_mask == b->pmd_mask &&
	       a->width == b->width;
}

struct lpmu_type *lpmu_cpu_type(unsigned int cpu)
{
	/* Pairs with the release in lpmu_describe_cpu(). */
	return smp_load_acquire(per_cpu_ptr(&cpu_type, cpu));
}

struct description {
	struct lpmu_type *type;
	const char **why;
	int err;
};

static void describe_this_cpu(void *arg)
{
	struct description *d = arg;

	d->err = lpmu_x86_describe(&lpmu_this_cpu, &d->type->desc, d->why);
}

int lpmu_describe_cpu(unsigned int cpu, const char **why)
{
	struct lpmu_type *type __free(kfree) = kzalloc(sizeof(*type), GFP_KERNEL);
	struct description d = { .type = type, .why = why };
	unsigned int i;

	*why = "out of memory";
	if (!type)
		return -ENOMEM;
	smp_call_function_single(cpu, describe_this_cpu, &d, true);
	if (d.err)
		return d.err;

	for (i = 0; i < LPMU_MAX_TYPES; i++) {
		if (!types[i]) {
			if (type->desc.note[0])
				pr_notice("%s\n", type->desc.note);
			/* The description is complete before anyone sees it. */
			smp_store_release(&types[i], no_free_ptr(type));
		} else if (!same_type(&types[i]->desc, &type->desc)) {
			continue;
		}
		/* The same holds for those who find it by its CPU. */
		smp_store_release(per_cpu_ptr(&cpu_type, cpu), types[i]);
		return 0;
	}
	*why = "too many types of core";
	return -ENODEV;
}

void lpmu_types_free(void)
{
	unsigned int i;

	for (i = 0; i < LPMU_MAX_TYPES; i++) {
		kfree(types[i]);
		types[i] = NULL;
	}
}

/* Stops and zeroes this CPU's counters, but for firmware's. Returns their record. */
static struct lpmu_regs *reset_this_cpu(const struct lpmu_type *type)
{
	lpmu_attach(&scratch, &type->desc, type->desc.pmd_mask & ~type->firmware);
	lpmu_reset(&scratch);
	return &scratch;
}

/*
 * Encodes an event for @pmd that any code causes, in kernel or in user mode. Returns the
 * option that has @pmd, or LPMU_NONE: some counters of a Pentium 4 have no such event.
 */
static int encode_test_event(const struct lpmu_desc *desc, unsigned int pmd, bool kernel,
			     struct lpmu_spec *spec)
{
	static const u8 events[] = {
		PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES,
		PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERF_COUNT_HW_REF_CPU_CYCLES,
	};
	unsigned int i, option;

	for (i = 0; i < ARRAY_SIZE(events); i++) {
		struct lpmu_raw raw = { .kernel = kernel, .user = !kernel };
		const char *why;

		*spec = (struct lpmu_spec){};
		if (desc->family->map(desc, PERF_TYPE_HARDWARE, events[i], &raw) ||
		    desc->family->encode(desc, &raw, spec, &why))
			continue;

		for (option = 0; option < LPMU_MAX_OPTIONS; option++) {
			if (spec->option[option].pmds & BIT(pmd))
				return option;
		}
	}
	return LPMU_NONE;
}

/* The counters that have a test event. */
static u32 testable_pmds(const struct lpmu_desc *desc)
{
	struct lpmu_spec spec;
	unsigned int pmd;
	u32 pmds = 0;

	lpmu_for_each(pmd, desc->pmd_mask) {
		if (encode_test_event(desc, pmd, true, &spec) != LPMU_NONE)
			pmds |= BIT(pmd);
	}
	return pmds;
}

/* Programs @pmd for its test event, if it has one, and leaves it stopped. */
static void select_test_event(struct lpmu_regs *r, unsigned int pmd, bool kernel)
{
	struct lpmu_spec spec;
	int option = encode_test_event(r->desc, pmd, kernel, &spec);

	if (option == LPMU_NONE)
		return;
	lpmu_select(r, pmd, &spec, option);
	lpmu_flush(r);
}

static bool counts(struct lpmu_regs *r, unsigned int pmd)
{
	unsigned int i;

	select_test_event(r, pmd, true);
	lpmu_write_pmd(r, pmd, 0);
	lpmu_start_pmds(r, BIT(pmd));
	/* Reference cycles advance in steps, at the crystal's rate. */
	for (i = 0; i < PROBE_US && !lpmu_rdpmc(r, r->desc->pmd[pmd].rdpmc); i++)
		udelay(1);
	lpmu_stop_pmds(r, BIT(pmd));
	return lpmu_read_pmd(r, pmd);
}

/* A counter may keep what is written to it, and still never count. */
static void find_dead(void *arg)
{
	struct lpmu_type *type = arg;
	struct lpmu_regs *r = reset_this_cpu(type);
	unsigned int pmd;

	lpmu_for_each(pmd, lpmu_working_pmds(type) & testable_pmds(&type->desc)) {
		if (!counts(r, pmd))
			type->dead |= BIT(pmd);
		lpmu_wipe(r, BIT(pmd));
	}
}

struct loan {
	smp_call_func_t fn;
	void *arg;
};

static void borrow_registers(void *arg)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);
	const struct loan *loan = arg;

	if (lpmu_probe_lender) {
		lpmu_probe_lender(loan->fn, loan->arg);
		return;
	}
	lpmu_suspend(c);
	loan->fn(loan->arg);
	lpmu_resume(c);
}

/* Runs @fn with interrupts off, on one CPU of @type after the other. */
static void on_cpus_of(struct lpmu_type *type, const struct cpumask *cpus, smp_call_func_t fn)
{
	struct loan loan = { fn, type };
	unsigned int cpu;

	for_each_cpu(cpu, cpus) {
		if (lpmu_cpu_type(cpu) == type)
			smp_call_function_single(cpu, borrow_registers, &loan, true);
	}
}

/* A counter that is unusable on one core is left out on all, so that events can migrate. */
static void probe_type(struct lpmu_type *type, const struct cpumask *cpus)
{
	u32 testable = testable_pmds(&type->desc);
	unsigned int pmd;

	type->probed = true;
	on_cpus_of(type, cpus, lpmu_verify_firmware);
	on_cpus_of(type, cpus, lpmu_verify_registers);
	if (type->broken[0]) {
		type->dead = type->desc.pmd_mask;
		return;
	}

	on_cpus_of(type, cpus, find_dead);
	/* If no test event works, the counters that have none are not trusted either. */
	if (testable && !(lpmu_working_pmds(type) & testable_pmds(&type->desc)))
		type->dead = type->desc.pmd_mask & ~type->firmware;

	lpmu_for_each(pmd, type->firmware)
		pr_warn("counter %u (%s) is in use by firmware, and is left alone\n",
			pmd, type->desc.pmd[pmd].name);
	lpmu_for_each(pmd, type->dead)
		pr_warn("counter %u (%s) does not count, and is left out\n",
			pmd, type->desc.pmd[pmd].name);
}

int lpmu_probe_counters(const struct cpumask *cpus, const char **why)
{
	unsigned int cpu;

	for_each_cpu(cpu, cpus) {
		struct lpmu_type *type = lpmu_cpu_type(cpu);

		if (!type->probed)
			probe_type(type, cpus);
		if (!lpmu_working_pmds(type)) {
			*why = type->broken[0] ? type->broken :
			       "no counter is both free and working";
			return -ENODEV;
		}
	}
	return 0;
}

/*
 * KVM backs each running counter with an event of the host. If the host has no counter left
 * for that, ours stands still, and nothing says so. It shows only when all run at once.
 */
static void find_withheld(void *result)
{
	const struct lpmu_type *type = this_cpu_read(cpu_type);
	u32 pmds = lpmu_working_pmds(type) & testable_pmds(&type->desc), withheld = 0;
	struct lpmu_regs *r;
	unsigned int pmd, i;

	if (!pmds)
		return;
	r = reset_this_cpu(type);
	lpmu_for_each(pmd, pmds)
		select_test_event(r, pmd, true);
	lpmu_start_pmds(r, pmds);
	/* Some counters count instructions, and others time. */
	for (i = 0; i < 10 * LEAST_COUNT; i++)
		barrier();
	udelay(PROBE_US);
	lpmu_stop_pmds(r, pmds);
	lpmu_for_each(pmd, pmds) {
		if (lpmu_read_pmd(r, pmd) < LEAST_COUNT)
			withheld |= BIT(pmd);
	}
	lpmu_wipe(r, pmds);

	if (hweight32(withheld) > hweight32(*(u32 *)result))
		pr_warn("the host withholds %u of %u counters, which count nothing\n",
			hweight32(withheld), hweight32(pmds));
	*(u32 *)result = withheld;
}

u32 lpmu_probe_host(const struct cpumask *cpus)
{
	static u32 withheld;
	static u64 next;
	struct loan loan = { find_withheld, &withheld };

	if (!hypervisor_is_type(X86_HYPER_NATIVE) && time_after_eq64(get_jiffies_64(), next)) {
		next = get_jiffies_64() + HZ;
		smp_call_function_any(cpus, borrow_registers, &loan, true);
	}
	return withheld;
}

/*
 * Programs the counters that one write starts for a typical task, and returns them. The
 * details matter under KVM. It reprograms a host event for each counter that a write starts
 * or stops, and also at each trapped read while a counter counts the kernel's instructions.
 */
static u32 select_typical_events(struct lpmu_regs *r, u32 working)
{
	unsigned int left = r->desc->global_ctl ? LPMU_TYPICAL_EVENTS : 1, pmd;
	u32 pmds = 0;

	lpmu_for_each(pmd, (working & ~r->desc->guarded_pmds) ?: working) {
		select_test_event(r, pmd, false);
		pmds |= BIT(pmd);
		if (!--left)
			break;
	}
	return pmds;
}

/* The switch policies trade reads of counters against writes that start and stop them. */
static void time_this_cpu(void *result)
{
	const struct lpmu_type *type = this_cpu_read(cpu_type);
	struct lpmu_costs best = { U64_MAX, U64_MAX };
	struct lpmu_regs *r = reset_this_cpu(type);
	u32 pmds = select_typical_events(r, lpmu_working_pmds(type));
	u64 overhead = U64_MAX;
	unsigned int i;

	for (i = 0; i < 16; i++) {
		u64 t0, t1, t2, t3, t4;

		t0 = rdtsc_ordered();
		t1 = rdtsc_ordered();
		lpmu_start_pmds(r, pmds);
		t2 = rdtsc_ordered();
		lpmu_read_pmd(r, __ffs(pmds));
		t3 = rdtsc_ordered();
		lpmu_stop_pmds(r, pmds);
		t4 = rdtsc_ordered();

		overhead = min(overhead, t1 - t0);
		best.write = min(best.write, (t2 - t1 + t4 - t3) / 2);
		best.read = min(best.read, t3 - t2);
	}
	lpmu_wipe(r, pmds);

	best.write -= min(overhead, best.write);
	best.read -= min(overhead, best.read);
	*(struct lpmu_costs *)result = best;
}

struct lpmu_costs lpmu_time_accesses(const struct cpumask *cpus)
{
	struct lpmu_costs costs = {};
	struct loan loan = { time_this_cpu, &costs };

	smp_call_function_any(cpus, borrow_registers, &loan, true);
	return costs;
}
