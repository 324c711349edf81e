// SPDX-License-Identifier: GPL-2.0
/* Each profile has the extensions of the CPU that it is named after, and counts them exactly. */
#include <cpuid.h>

#include "test.h"
#include "emu_test.h"

#define SINCE_ICELAKE	"icelake hybrid v6 zen3 zen4"
#define WITH_SHA	"cannonlake hygon " SINCE_ICELAKE
#define SINCE_SKYLAKE	"skylake " WITH_SHA
#define SINCE_HASWELL	"haswell " SINCE_SKYLAKE
#define WITH_AVX	"fam15h " SINCE_HASWELL

/* A turn is the instruction, and the two of the loop. */
#define TURN_INSNS	3

enum { EBX = 1, ECX, EDX };

#define LOOP(name, instruction)								\
	static void name##_loop(long turns)						\
	{										\
		asm volatile("1:" instruction "; dec %0; jnz 1b" : "+r" (turns) : : "rax", "xmm0"); \
	}

LOOP(avx, "vaddps %%ymm0, %%ymm0, %%ymm0")
LOOP(aes, "aesenc %%xmm0, %%xmm0")
LOOP(pclmul, "pclmulqdq $0, %%xmm0, %%xmm0")
LOOP(fma, "vfmadd132ps %%ymm0, %%ymm0, %%ymm0")
LOOP(f16c, "vcvtph2ps %%xmm0, %%ymm0")
LOOP(bmi1, "andn %%eax, %%eax, %%eax")
LOOP(lzcnt, "lzcnt %%eax, %%eax")
LOOP(avx2, "vpaddd %%ymm0, %%ymm0, %%ymm0")
LOOP(bmi2, "pdep %%eax, %%eax, %%eax")
LOOP(movbe, "movbe (%%rsp), %%eax")
LOOP(adx, "adcx %%eax, %%eax")
LOOP(rdseed, "rdseed %%eax")
LOOP(clflushopt, "clflushopt (%%rsp)")
LOOP(sha, "sha256msg1 %%xmm0, %%xmm0")
LOOP(vaes, "vaesenc %%ymm0, %%ymm0, %%ymm0")
LOOP(rdpid, "rdpid %%rax")
LOOP(clwb, "clwb (%%rsp)")
LOOP(sse4a, "extrq %%xmm0, %%xmm0")
LOOP(now3d, "femms")

static const struct extension {
	const char *profiles;
	unsigned int leaf, reg, bit;
	void (*loop)(long turns);
} extensions[] = {
	{ WITH_AVX, 1, ECX, bit_AVX, avx_loop },
	{ WITH_AVX, 1, ECX, bit_AES, aes_loop },
	{ WITH_AVX, 1, ECX, bit_PCLMUL, pclmul_loop },
	{ WITH_AVX, 1, ECX, bit_FMA, fma_loop },
	{ WITH_AVX, 1, ECX, bit_F16C, f16c_loop },
	{ WITH_AVX, 7, EBX, bit_BMI, bmi1_loop },
	{ WITH_AVX, 0x80000001, ECX, bit_LZCNT, lzcnt_loop },
	{ SINCE_HASWELL, 7, EBX, bit_AVX2, avx2_loop },
	{ SINCE_HASWELL, 7, EBX, bit_BMI2, bmi2_loop },
	{ SINCE_HASWELL, 1, ECX, bit_MOVBE, movbe_loop },
	{ SINCE_SKYLAKE, 7, EBX, bit_ADX, adx_loop },
	{ SINCE_SKYLAKE, 7, EBX, bit_RDSEED, rdseed_loop },
	{ SINCE_SKYLAKE, 7, EBX, bit_CLFLUSHOPT, clflushopt_loop },
	{ WITH_SHA, 7, EBX, bit_SHA, sha_loop },
	{ SINCE_ICELAKE, 7, ECX, bit_VAES, vaes_loop },
	{ SINCE_ICELAKE, 7, ECX, bit_RDPID, rdpid_loop },
	{ "hybrid v6 zen3 zen4", 7, EBX, bit_CLWB, clwb_loop },
	{ "fam15h hygon zen3 zen4", 0x80000001, ECX, bit_SSE4a, sse4a_loop },
	{ "k8", 0x80000001, EDX, bit_3DNOW, now3d_loop },
};

TEST(extensions_are_offered_and_counted)
{
	struct perf_event_attr attr = generic(PERF_COUNT_HW_INSTRUCTIONS);
	struct gauge gauge = { read_event, event_open(&attr), .alone = hw.p4 };

	event_enable(gauge.arg);
	for (const struct extension *row = extensions; row < (&extensions)[1]; row++) {
		unsigned int regs[4] = {};
		bool offered;

		__get_cpuid_count(row->leaf, 0, regs, regs + EBX, regs + ECX, regs + EDX);
		offered = regs[row->reg] & row->bit;
		EXPECT_EQ(profile_in(row->profiles), offered) TH_LOG("row %td", row - extensions);
		if (offered)
			EXPECT_EQ(TURN_INSNS, per_turn(&gauge, row->loop)) TH_LOG("row %td", row - extensions);
	}
}

EMU_TEST_MAIN
