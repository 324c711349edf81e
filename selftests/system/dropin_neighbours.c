// SPDX-License-Identifier: GPL-2.0
/* In drop-in mode, KVM's virtual PMU and Processor Trace work beside events that stay exact. */
#include <linux/kvm.h>
#include <sys/mman.h>

#include "dropin.h"

#define TURNS		100000
#define GUEST_BYTES	4096

/* It runs in real mode. At each HLT it has made EBX more turns, and EAX has its branch count. */
static const uint8_t guest_code[] = {
	0x66, 0xb9, 0x00, 0x00, 0x01, 0xc0,	/* mov $0xc0010000, %ecx */
	0x66, 0xb8, 0xc2, 0x00, 0x43, 0x00,	/* mov $0x4300c2, %eax */
	0x66, 0x31, 0xd2,			/* xor %edx, %edx */
	0x0f, 0x30,				/* wrmsr */
	0x66, 0x4b, 0x75, 0xfc,			/* 1: dec %ebx; jnz 1b */
	0x66, 0x31, 0xc9,			/* xor %ecx, %ecx */
	0x0f, 0x33,				/* rdpmc */
	0xf4, 0xeb, 0xf4,			/* hlt; jmp 1b */
};

static int guest_create(void)
{
	struct kvm_cpuid2 *cpuid = shared_alloc(sizeof(*cpuid) + 256 * sizeof(*cpuid->entries));
	int kvm = sys(open("/dev/kvm", O_RDWR), "/dev/kvm"), vm, vcpu;
	struct kvm_userspace_memory_region region = {
		.memory_size = GUEST_BYTES,
		.userspace_addr = (uintptr_t)memcpy(shared_alloc(GUEST_BYTES), guest_code,
						    sizeof(guest_code)),
	};
	struct kvm_regs regs = { .rflags = 2 };
	struct kvm_sregs sregs;

	vm = sys(ioctl(kvm, KVM_CREATE_VM, 0), "KVM_CREATE_VM");
	sys(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region), "KVM_SET_USER_MEMORY_REGION");
	vcpu = sys(ioctl(vm, KVM_CREATE_VCPU, 0), "KVM_CREATE_VCPU");
	cpuid->nent = 256;
	sys(ioctl(kvm, KVM_GET_SUPPORTED_CPUID, cpuid), "KVM_GET_SUPPORTED_CPUID");
	sys(ioctl(vcpu, KVM_SET_CPUID2, cpuid), "KVM_SET_CPUID2");
	sys(ioctl(vcpu, KVM_GET_SREGS, &sregs), "KVM_GET_SREGS");
	sregs.cs.base = 0;
	sregs.cs.selector = 0;
	sys(ioctl(vcpu, KVM_SET_SREGS, &sregs), "KVM_SET_SREGS");
	sys(ioctl(vcpu, KVM_SET_REGS, &regs), "KVM_SET_REGS");
	return vcpu;
}

static uint32_t guest_count_after_turns(int vcpu)
{
	struct kvm_regs regs;

	sys(ioctl(vcpu, KVM_GET_REGS, &regs), "KVM_GET_REGS");
	regs.rbx = TURNS;
	sys(ioctl(vcpu, KVM_SET_REGS, &regs), "KVM_SET_REGS");
	sys(ioctl(vcpu, KVM_RUN, 0), "KVM_RUN");
	sys(ioctl(vcpu, KVM_GET_REGS, &regs), "KVM_GET_REGS");
	must(!regs.rbx, "the guest stopped at %#llx", regs.rip);
	return regs.rax;
}

TEST(guest_counts_through_a_load_and_an_unload)
{
	struct work work = work_new(2, TURNS);
	struct meter meter;
	uint32_t count;
	int vcpu;

	REQUIRE_DROPIN();
	REQUIRE(hw.amd, "needs an AMD profile");
	must(!system("modprobe kvm_amd"), "modprobe failed");
	retake_after("1");
	work_sleep(&work);
	meter_open(&meter, &pmu);
	vcpu = guest_create();
	count = guest_count_after_turns(vcpu);
	EXPECT_FALSE(hands_of(cpu_number(0)).ours);
	EXPECT_NE(NULL, strstr(hands_of(cpu_number(0)).line, "reason=guest"));

	for (int turn = 0; turn < 6; turn++) {
		uint32_t before = count;

		context("turn %d", turn);
		if (turn == 2)
			dropin_unload();
		if (turn == 4)
			dropin_load("retake_ms=1");
		/* While this task sleeps, lazypmu gets the CPU back. */
		usleep(50000);
		count = guest_count_after_turns(vcpu);
		EXPECT_COUNT(TURNS + 1, count - before);
		meter_run(&meter, &work);
	}
	EXPECT_GE(hands_of(cpu_number(0)).changes, 2);
}

TEST(processor_trace_runs_beside_exact_events)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	struct work work = work_new(10, TURNS);
	struct meter meter;
	int fd;

	REQUIRE_DROPIN();
	REQUIRE(profile_has("pt=on"), "needs the emulator's option pt=on");
	attr.type = file_number(LAZYPMU_DEVICES "/intel_pt/type", -1);
	attr.disabled = 1;
	await_ours(cpu_number(0));
	fd = event_open(&attr);
	work_sleep(&work);
	meter_open(&meter, &pmu);
	meter_run(&meter, &work);
	close(fd);
	meter_run(&meter, &work);
	EXPECT_TRUE(hands_of(cpu_number(0)).ours);
}

PMU_TEST_MAIN
