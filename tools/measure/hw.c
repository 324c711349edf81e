// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <setjmp.h>
#include <signal.h>

#include "emu_abi.h"
#include "hw.h"
#include "lazypmu.h"

#define SIGNATURE_HYGON_EBX	0x6f677948

struct leaf {
	unsigned int a, b, c, d;
};

static __thread sigjmp_buf fault_return;

/* All zero if the CPU has no such leaf. */
static struct leaf cpuid(unsigned int number, unsigned int subleaf)
{
	struct leaf leaf = {};

	__get_cpuid_count(number, subleaf, &leaf.a, &leaf.b, &leaf.c, &leaf.d);
	return leaf;
}

static int add_counters(uint32_t *index, uint32_t mask, uint32_t base)
{
	int count = 0;

	for (int bit = 0; bit < 32; bit++)
		if (mask & _BITUL(bit))
			index[count++] = base + bit;
	return count;
}

static void set_counters(struct hw *hw, uint32_t general, uint32_t fixed)
{
	hw->general = add_counters(hw->index, general, 0);
	hw->fixed = add_counters(hw->index + hw->general, fixed, RDPMC_FIXED);
}

static void probe_amd(struct hw *hw)
{
	struct leaf v2 = cpuid(0x80000022, 0);
	int count = cpuid(0x80000001, 0).c & _BITUL(23) ? 6 : 4;

	hw->width = 48;
	hw->global_control = v2.a & 1;
	set_counters(hw, _BITUL(hw->global_control ? v2.b & 0xf : count) - 1, 0);
}

static void probe_intel(struct hw *hw)
{
	struct leaf pmu = cpuid(0xa, 0), features = cpuid(7, 0), maps = cpuid(0x23, 1);

	hw->version = pmu.a & 0xff;
	hw->p4 = hw->family == 0xf && !hw->version;
	hw->width = hw->p4 ? 40 : pmu.a >> 16 & 0xff;
	hw->global_control = hw->version > 1;
	hw->hybrid = features.d & _BITUL(15);
	hw->force_abort = (features.d & (_BITUL(13) | _BITUL(11))) == _BITUL(13);

	if (hw->p4)
		set_counters(hw, _BITUL(18) - 1, 0);
	else if (cpuid(7, 1).a & _BITUL(8) && cpuid(0x23, 0).a & _BITUL(1))
		set_counters(hw, maps.a, maps.b);
	else
		set_counters(hw, _BITUL(pmu.a >> 8 & 0xff) - 1,
			     (hw->version > 1 ? _BITUL(pmu.d & 0x1f) - 1 : 0) |
			     (hw->version > 4 ? pmu.c : 0));
}

struct hw hw_probe(void)
{
	unsigned int vendor = cpuid(0, 0).b, id = cpuid(1, 0).a;
	struct hw hw = {
		.amd = vendor == signature_AMD_ebx || vendor == SIGNATURE_HYGON_EBX,
		.family = (id >> 8 & 0xf) + (id >> 20 & 0xff),
		.model = (id >> 4 & 0xf) | (id >> 12 & 0xf0),
	};

	if (hw.amd)
		probe_amd(&hw);
	else
		probe_intel(&hw);
	return hw;
}

bool profile_is(const char *name)
{
	char profile[EMU_PROFILE_SIZE] = "";

	if (emu_present())
		emu_profile(profile);
	*strchrnul(profile, ',') = '\0';
	return !strcmp(profile, name);
}

bool profile_has(const char *option)
{
	char profile[EMU_PROFILE_SIZE] = "";

	if (emu_present())
		emu_profile(profile);
	return strstr(profile, option);
}

static void on_fault(int signo)
{
	siglongjmp(fault_return, 1);
}

bool rdpmc_allowed(void)
{
	struct sigaction once = { .sa_handler = on_fault, .sa_flags = SA_RESETHAND };
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	sigaction(SIGSEGV, &once, NULL);
	if (sigsetjmp(fault_return, 1)) {
		pthread_mutex_unlock(&lock);
		return false;
	}
	lazypmu_rdpmc(0);
	signal(SIGSEGV, SIG_DFL);
	pthread_mutex_unlock(&lock);
	return true;
}
