// SPDX-License-Identifier: GPL-2.0
/* What a KVM guest does is counted by the events that ask for it, and by no others. */
#include <linux/kvm.h>

#include "test.h"
#include "system.h"

/* The module starts to follow KVM a moment after it takes the counters. */
#define SETTLE_US	300000

#define GUEST_TURNS	0x100000
#define GUEST_PERIOD	100003
#define RUNS		5
#define MOCK_TURNS	"/sys/module/lazypmu_guest/parameters/turns"

/* The guest runs in ring 3. This is a jump to itself. */
static const uint8_t for_good[16] = { 0xeb, 0xfe };
/* "0: mov $GUEST_TURNS, %ecx; 1: dec %ecx; jnz 1b; out %al, $0x80; jmp 0b" */
static const uint8_t turns[16] = { 0xb9, 0, 0, 0x10, 0, 0x49, 0x75, 0xfd, 0xe6, 0x80, 0xeb, 0xf4 };

static int guest_create(struct __test_metadata *_metadata, const uint8_t code[16])
{
	struct kvm_segment flat = { .limit = ~0U, .present = 1, .dpl = 3, .db = 1, .s = 1, .g = 1 };
	struct kvm_userspace_memory_region region = {
		.memory_size = PAGE_BYTES,
		.userspace_addr = (uintptr_t)memcpy(shared_alloc(PAGE_BYTES), code, 16),
	};
	/* Ring 3 may use ports. */
	struct kvm_regs regs = { .rflags = 0x3002 };
	struct kvm_sregs sregs;
	int vm, vcpu;

	REQUIRE_EMULATOR();
	REQUIRE(hw.amd, "needs an AMD profile");
	must(!system("modprobe kvm_amd"), "modprobe failed");
	vm = sys(ioctl(sys(open("/dev/kvm", O_RDWR), "/dev/kvm"), KVM_CREATE_VM, 0), "create a VM");
	sys(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region), "KVM_SET_USER_MEMORY_REGION");
	vcpu = sys(ioctl(vm, KVM_CREATE_VCPU, 0), "KVM_CREATE_VCPU");
	sys(ioctl(vcpu, KVM_GET_SREGS, &sregs), "KVM_GET_SREGS");
	sregs.cr0 |= 1;
	sregs.cs = sregs.ss = flat;
	sregs.cs.type = 11;
	sregs.ss.type = 3;
	sys(ioctl(vcpu, KVM_SET_SREGS, &sregs), "KVM_SET_SREGS");
	sys(ioctl(vcpu, KVM_SET_REGS, &regs), "KVM_SET_REGS");
	return vcpu;
}

static void *run_for_good(void *vcpu)
{
	sys(ioctl(*(int *)vcpu, KVM_RUN, 0), "KVM_RUN");
	must(false, "the guest has stopped");
	return NULL;
}

/* Its user code moves a free-running counter, with no return to user mode. */
TEST(guest_that_runs_while_a_task_sleeps_is_not_counted)
{
	struct work work = work_new(50, 1000);
	int vcpu = guest_create(_metadata, for_good);
	pthread_t thread;

	counters_hold();
	usleep(SETTLE_US);
	must(!pthread_create(&thread, NULL, run_for_good, &vcpu), "cannot start a thread");
	work_sleep(&work);
	work_check(&work, false);
}

static struct perf_event_attr side_attr(bool guest)
{
	struct perf_event_attr attr = event_attr("branches");

	attr.exclude_host = guest;
	attr.exclude_guest = !guest;
	return attr;
}

TEST(host_and_guest_are_counted_apart)
{
	struct perf_event_attr host_attr = side_attr(false), guest_attr = side_attr(true);
	struct work work = work_new(RUNS, 1000);
	int vcpu = guest_create(_metadata, turns);
	int host = event_open(&host_attr), guest = event_open(&guest_attr);
	int both = counter_open("branches");
	const uint64_t in_guest = RUNS * (GUEST_TURNS + 1);

	usleep(SETTLE_US);
	sys(ioctl(vcpu, KVM_RUN, 0), "KVM_RUN");
	work_call(&work, SYS_ioctl, vcpu, KVM_RUN, 0);
	work_run(&work);
	EXPECT_COUNT(work_branches(&work, false), event_count(host));
	EXPECT_COUNT(in_guest, event_count(guest));
	EXPECT_COUNT(work_branches(&work, false) + in_guest, event_count(both));
}

TEST(samples_of_a_guest_have_its_addresses)
{
	struct perf_event_attr attr = side_attr(true);
	int vcpu = guest_create(_metadata, turns), samples = 0;
	struct sample sample;
	struct ring ring;

	attr.sample_period = GUEST_PERIOD;
	attr.sample_type = PERF_SAMPLE_IP;
	ring_open(&ring, &attr);
	usleep(SETTLE_US);
	event_enable(ring.fd);
	spin(GUEST_TURNS);
	sys(ioctl(vcpu, KVM_RUN, 0), "KVM_RUN");
	for (; ring_next(&ring, &sample); samples++)
		EXPECT_TRUE(sample.guest && sample.ip < sizeof(turns)) TH_LOG("%#lx", sample.ip);
	EXPECT_EQ(GUEST_TURNS / GUEST_PERIOD, samples);
}

static int open_for_the_kernel(struct perf_event_attr attr)
{
	attr.exclude_user = 1;
	attr.exclude_kernel = 0;
	return event_open(&attr);
}

/* The module's own way in and out counts as the guest's. */
TEST(on_intel_kvms_tracepoints_divide_the_count)
{
	const int margin = GUEST_TURNS / 10;
	char text[LINE_BYTES];
	int host, guest, both;

	REQUIRE_EMULATOR();
	REQUIRE(hw.version > 1 && !pmu.builtin, "needs lazypmu's own PMU on an Intel profile");
	host = open_for_the_kernel(side_attr(false));
	guest = open_for_the_kernel(side_attr(true));
	both = open_for_the_kernel(event_attr("branches"));
	must(!system("insmod lazypmu_guest.ko"), "cannot load the module");
	snprintf(text, sizeof(text), "%d", GUEST_TURNS);
	event_enable(both);
	event_enable(host);
	event_enable(guest);
	for (int run = 0; run < RUNS; run++)
		ASSERT_EQ(0, file_write(MOCK_TURNS, text));
	event_disable(host);
	event_disable(both);
	must(!system("rmmod lazypmu_guest"), "cannot unload the module");
	EXPECT_RANGE(RUNS * GUEST_TURNS, RUNS * GUEST_TURNS + margin, event_count(guest));
	EXPECT_RANGE(1, event_count(both) - RUNS * GUEST_TURNS, event_count(host));
}

PMU_TEST_MAIN
