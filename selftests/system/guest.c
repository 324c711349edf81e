// SPDX-License-Identifier: GPL-2.0
/* A KVM guest's user code moves a free-running counter, with no return to user mode. */
#include <linux/kvm.h>

#include "test.h"
#include "system.h"

/* The module starts to follow KVM a moment after it takes the counters. */
#define SETTLE_US	300000

/* This is a jump to itself, which the guest runs in ring 3. */
static const uint8_t guest_code[] = { 0xeb, 0xfe };

static int guest_create(struct __test_metadata *_metadata)
{
	struct kvm_segment flat = { .limit = ~0U, .present = 1, .dpl = 3, .db = 1, .s = 1, .g = 1 };
	struct kvm_userspace_memory_region region = {
		.memory_size = PAGE_BYTES,
		.userspace_addr = (uintptr_t)memcpy(shared_alloc(PAGE_BYTES), guest_code,
						    sizeof(guest_code)),
	};
	struct kvm_regs regs = { .rflags = 2 };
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

TEST(guest_that_runs_while_a_task_sleeps_is_not_counted)
{
	struct work work = work_new(50, 1000);
	int vcpu = guest_create(_metadata);
	pthread_t thread;

	counters_hold();
	usleep(SETTLE_US);
	must(!pthread_create(&thread, NULL, run_for_good, &vcpu), "cannot start a thread");
	work_sleep(&work);
	work_check(&work, false);
}

PMU_TEST_MAIN
