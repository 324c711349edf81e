// SPDX-License-Identifier: GPL-2.0
/* RDPMC works from the first mmap to the last munmap, on every CPU, and at no other time. */
#include "test.h"

#define AFTER_EXEC	"LAZYPMU_TEST_AFTER_EXEC"

/* Unless it naps, it never enters the kernel while it waits, so no switch can update its CPU. */
struct watcher {
	pthread_t thread;
	bool naps;
	int asked, answered;
	bool allowed;
};

static void *watch(void *arg)
{
	struct watcher *watcher = arg;

	cpu_move(1);
	for (int question = 1;; question++) {
		while (__atomic_load_n(&watcher->asked, __ATOMIC_ACQUIRE) < question)
			if (watcher->naps)
				usleep(1);
		watcher->allowed = rdpmc_allowed();
		__atomic_store_n(&watcher->answered, question, __ATOMIC_RELEASE);
	}
	return NULL;
}

static bool watcher_allowed(struct watcher *watcher)
{
	int question = __atomic_add_fetch(&watcher->asked, 1, __ATOMIC_RELEASE);

	while (__atomic_load_n(&watcher->answered, __ATOMIC_ACQUIRE) < question)
		;
	return watcher->allowed;
}

static void must_be_allowed_everywhere(bool allowed)
{
	for (int cpu = cpu_count(); cpu >= 0; cpu--) {
		cpu_move(cpu);
		must(rdpmc_allowed() == allowed, "on CPU %d RDPMC %s", cpu_number(cpu),
		     allowed ? "faults" : "works");
	}
}

static void must_be_denied(void *unused)
{
	must(!rdpmc_allowed(), "RDPMC works without the permission");
}

TEST(from_first_mmap_to_last_munmap)
{
	struct perf_event_mmap_page *first, *again, *second;
	int fd;

	REQUIRE_RDPMC();
	must_be_allowed_everywhere(false);
	fd = counter_start("branches");
	must_be_allowed_everywhere(false);
	for (int i = 0; i < 2; i++) {
		first = event_map(fd);
		must_be_allowed_everywhere(true);
		again = event_map(fd);
		second = event_map(counter_open("instructions"));
		event_unmap(first);
		event_unmap(second);
		must_be_allowed_everywhere(true);
		event_unmap(again);
		must_be_allowed_everywhere(false);
	}
}

static void must_follow_the_mapping(struct watcher *watcher, int rounds)
{
	int fd = counter_open("branches");

	must(!pthread_create(&watcher->thread, NULL, watch, watcher), "cannot start a thread");
	must(!watcher_allowed(watcher), "RDPMC works before the first mmap");
	for (int i = 0; i < rounds; i++) {
		struct perf_event_mmap_page *page = event_map(fd);

		must(watcher_allowed(watcher), "RDPMC faults after mmap %d", i);
		event_unmap(page);
		must(!watcher_allowed(watcher), "RDPMC works after munmap %d", i);
	}
}

TEST(in_a_thread_that_is_running)
{
	static struct watcher watcher;

	REQUIRE_RDPMC();
	REQUIRE_TWO_CPUS();
	must_follow_the_mapping(&watcher, 3);
}

/* On PREEMPT_RT a real-time kernel thread ends each nap, with the process's mm still loaded. */
TEST(in_a_thread_that_takes_turns_with_kernel_threads)
{
	static struct watcher watcher = { .naps = true };

	REQUIRE_RDPMC();
	REQUIRE_TWO_CPUS();
	must_follow_the_mapping(&watcher, 100);
}

static void note_permission(void *allowed)
{
	*(bool *)allowed = rdpmc_allowed();
}

TEST(in_a_thread_that_is_asleep)
{
	struct perf_event_mmap_page *page;
	struct pingpong pp;
	bool allowed;

	REQUIRE_RDPMC();
	cpu_move(1);
	pingpong_start_thread(&pp, note_permission, &allowed);
	cpu_move(0);
	pingpong_rounds(&pp, 1);
	page = event_map(counter_open("branches"));
	pingpong_rounds(&pp, 1);
	EXPECT_TRUE(allowed);
	event_unmap(page);
	pingpong_rounds(&pp, 1);
	EXPECT_FALSE(allowed);
	pingpong_stop(&pp);
}

TEST(not_for_another_process)
{
	struct pingpong pp;

	REQUIRE_RDPMC();
	pingpong_start(&pp, must_be_denied, NULL);
	event_map(counter_start("branches"));
	for (int i = 0; i < 3; i++) {
		pingpong_rounds(&pp, 1);
		EXPECT_TRUE(rdpmc_allowed());
	}
	pingpong_stop(&pp);
}

TEST(not_for_a_software_event)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY);

	REQUIRE_RDPMC();
	attr.exclude_kernel = 1;
	counter_start("branches");
	event_map(event_open(&attr));
	must_be_allowed_everywhere(false);
}

static void __attribute__((constructor)) check_after_exec(void)
{
	if (getenv(AFTER_EXEC))
		_exit(rdpmc_allowed());
}

static void map_and_exec(void *unused)
{
	event_map(counter_start("branches"));
	must(rdpmc_allowed(), "RDPMC faults");
	setenv(AFTER_EXEC, "1", 1);
	sys(execl("/proc/self/exe", "permission", NULL), "exec");
}

TEST(gone_after_exec)
{
	REQUIRE_RDPMC();
	child_wait(child_start(map_and_exec, NULL));
}

static void must_offer_no_rdpmc(void)
{
	struct perf_event_mmap_page *page = event_map(counter_start("branches"));

	for (int i = 0; i < 2; i++) {
		must(!page->index && !page->cap_user_rdpmc, "the page offers RDPMC");
		must_be_allowed_everywhere(false);
	}
	event_unmap(page);
}

TEST(system_setting_0)
{
	REQUIRE_ROOT();
	REQUIRE(!pmu.sole, "sole mode has no system setting");
	setting_set(pmu_builtin_file("rdpmc"), "0");
	must_offer_no_rdpmc();
}

TEST(system_setting_2)
{
	int fd;

	REQUIRE_ROOT();
	REQUIRE_RDPMC();
	REQUIRE(!pmu.sole, "sole mode has no system setting");
	setting_set(pmu_builtin_file("rdpmc"), "2");
	fd = counter_start("branches");
	must_be_allowed_everywhere(true);
	event_unmap(event_map(fd));
	must_be_allowed_everywhere(true);
}

TEST(module_setting)
{
	REQUIRE_ROOT();
	REQUIRE_RDPMC();
	REQUIRE_LAZYPMU("has only the system setting");
	EXPECT_EQ(-EINVAL, file_write(pmu_file("rdpmc"), "2"));
	EXPECT_EQ(-EINVAL, file_write(pmu_file("rdpmc"), "maybe"));
	setting_set(pmu_file("rdpmc"), "0");
	must_offer_no_rdpmc();
}

/* A redirected event writes to a page whose mapping has brought no right. */
TEST(redirected_event_offers_no_index)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY);
	struct perf_event_mmap_page *page, *own;
	int buffer, fd;

	REQUIRE_RDPMC();
	REQUIRE_LAZYPMU("offers one");
	attr.exclude_kernel = 1;
	buffer = event_open(&attr);
	page = event_map(buffer);
	attr = event_attr("branches");
	/* Unlike a counting event's, its counter is always fit to be read. */
	attr.sample_period = 1 << 30;
	for (int once_mapped = 0; once_mapped < 2; once_mapped++) {
		fd = event_open(&attr);
		if (once_mapped)
			event_unmap(event_map(fd));
		event_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, buffer);
		event_enable(fd);
		EXPECT_FALSE(rdpmc_allowed());
		EXPECT_FALSE((bool)page->cap_user_rdpmc);
		EXPECT_EQ(0, page->index);
		/* Its own mapping is of the same page, and takes the right away with it. */
		own = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, fd, 0);
		if (own != MAP_FAILED)
			event_unmap(own);
		else
			EXPECT_EQ(EBUSY, errno);	/* newer kernels refuse it */
		EXPECT_EQ(0, page->index);
		close(fd);
	}
}

/* The mappings that were counted must be the ones that are taken off the count. */
TEST(setting_changed_between_mmap_and_munmap)
{
	struct perf_event_mmap_page *granted, *denied;

	REQUIRE_ROOT();
	REQUIRE_RDPMC();
	granted = event_map(counter_start("branches"));
	setting_set(pmu_file("rdpmc"), "0");
	denied = event_map(counter_start("instructions"));
	event_unmap(granted);
	setting_set(pmu_file("rdpmc"), "1");
	event_unmap(denied);
	must_be_allowed_everywhere(false);
	event_map(counter_open("branches"));
	must_be_allowed_everywhere(true);
}

PMU_TEST_MAIN
