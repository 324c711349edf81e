// SPDX-License-Identifier: GPL-2.0
/* Unloading is refused while an event is open, is safe at once afterwards, and frees everything. */
#include "module.h"
#include "trace.h"

#define MAX_BLOCKS	1024

TEST(refused_while_an_event_is_open)
{
	struct work work = work_everywhere();
	struct perf_event_mmap_page *page;
	struct meter meter;
	int fd;

	REQUIRE_MODULE();
	refresh();
	meter_open(&meter, &pmu);
	EXPECT_EQ(EWOULDBLOCK, try_unload());
	meter_run(&meter, &work);
	meter_close(&meter);

	/* A mapping keeps its event open. */
	fd = counter_start("branches");
	page = event_map(fd);
	close(fd);
	EXPECT_EQ(EWOULDBLOCK, try_unload());
	event_unmap(page);
	unload();
	load();
}

TEST(leaves_the_builtin_driver_working)
{
	struct pmu builtin;

	REQUIRE_MODULE();
	REQUIRE(!pmu.sole, "needs the built-in driver");
	refresh();
	driver_works(&pmu);
	unload();
	builtin = pmu_builtin();
	driver_works(&builtin);
	load();
}

/* Leaves each CPU with what timers there can be: multiplexing, and a throttled sampler. */
static void use_every_timer(int interval_ms)
{
	struct perf_event_attr attr = event_attr("branches");
	struct perf_event_attr flood = sampling_attr("branches", pmu.min_period);
	int fds[2][MAX_COUNTERS + 2], n = pmu.fit + 2;
	char text[LINE_BYTES];

	snprintf(text, sizeof(text), "%d", interval_ms);
	must(!file_write(pmu_file("perf_event_mux_interval_ms"), text), "cannot set the interval");
	attr.disabled = 0;
	flood.disabled = 0;
	for (int cpu = 0; cpu < 2; cpu++) {
		cpu_move(cpu);
		for (int i = 0; i < n; i++)
			fds[cpu][i] = event_open_at(i ? &attr : &flood, 0, cpu_number(cpu), -1);
		spin(100000);
	}
	cpu_move(0);
	events_close(fds[1], n);
	events_close(fds[0], n);
}

TEST(safe_the_moment_after_the_last_close)
{
	REQUIRE_MODULE();
	refresh();
	for (int cycle = 0; cycle < rounds(10, 200); cycle++) {
		/* A long interval is still running when the module goes. */
		int interval_ms = cycle % 5 ? 4 : 300;

		context("cycle %d", cycle);
		driver_works(&pmu);
		use_every_timer(interval_ms);
		unload();
		usleep(interval_ms * 1000);
		load();
	}
}

TEST(bad_parameter_is_refused)
{
	REQUIRE_MODULE();
	refresh();
	unload();
	EXPECT_EQ(EINVAL, try_load(module_file(), "switch_policy=lazzy"));
	nothing_remains();
	load();
	driver_works(&pmu);
}

/**
 * struct heap - the blocks of memory that the module has allocated and not freed
 * @allocations: how many it has allocated in all
 * @count: how many are left
 * @blocks: the address of each, and the line of the trace that reported it
 */
struct heap {
	int allocations, count;
	struct {
		uint64_t address;
		char line[LINE_BYTES];
	} blocks[MAX_BLOCKS];
};

static void follow_allocation(const char *line, void *arg)
{
	const char *field = strstr(line, " ptr=");
	struct heap *heap = arg;
	uint64_t address;

	must(field, "no address in: %s", line);
	address = strtoull(field + strlen(" ptr="), NULL, 16);
	if (strstr(line, " kfree: ") || strstr(line, " percpu_free_percpu: ")) {
		for (int i = 0; i < heap->count; i++)
			if (heap->blocks[i].address == address)
				heap->blocks[i] = heap->blocks[--heap->count];
		return;
	}
	/* The module has gone, so its functions are the ones that the kernel cannot name. */
	if (!strstr(line, " call_site=0x"))
		return;
	must(heap->count < MAX_BLOCKS, "too many blocks are allocated");
	heap->allocations++;
	heap->blocks[heap->count].address = address;
	snprintf(heap->blocks[heap->count++].line, LINE_BYTES, "%s", line);
}

static void leave_a_software_member(void)
{
	int leader = counter_open("branches");
	int member = event_join(leader, software_attr(PERF_COUNT_SW_PAGE_FAULTS));

	close(leader);
	close(member);
}

/* Unlike kmemleak, this also finds memory that something still points at. */
TEST(frees_all_that_it_allocated)
{
	static struct heap heap;

	REQUIRE_MODULE();
	refresh();
	unload();
	trace_select("kmem/kmalloc", IN_A_MODULE("call_site"));
	trace_select("percpu/percpu_alloc_percpu", IN_A_MODULE("call_site"));
	trace_select("kmem/kfree", NULL);
	trace_select("percpu/percpu_free_percpu", NULL);
	trace_start();
	load();
	driver_works(&pmu);
	leave_a_software_member();
	unload_when_released();
	/* This ends only after the kernel has run every callback that waits for RCU. */
	must(!file_write("/sys/module/rcutree/parameters/do_rcu_barrier", "1"), "no RCU barrier");
	trace_stop();

	trace_read(ALL_CPUS, follow_allocation, &heap);
	EXPECT_GT(heap.allocations, 0);
	EXPECT_EQ(0, heap.count);
	for (int i = 0; i < heap.count; i++)
		note("not freed: %s", heap.blocks[i].line);
	load();
}

PMU_TEST_MAIN
