// SPDX-License-Identifier: GPL-2.0
/* On which counters an event can be precise. */
#include "x86_test.h"

#define FIXED(n)	(0x100 << (n))

/* The Atom cores here have six general counters, and the others eight. */
static const struct {
	const char *cpu;
	u16 code;
	u8 level;
	u32 pmds;
} rows[] = {
	{ "skylake", 0x00c0, 1, 0 },
	{ "zen4", 0x00c0, 1, 0 },
	{ "icelake", 0x00c4, 3, 0xff },
	{ "icelake", 0x00c0, 2, FIXED(0) | 0xff },
	{ "icelake", 0x00c0, 3, FIXED(0) },
	{ "icelake", 0x81d0, 2, 0x0f },
	{ "hybrid-core", 0x00c0, 2, FIXED(0) | 0xfe },
	{ "hybrid-core", 0x00c4, 3, 0x01 },
	{ "hybrid-core", 0x01cd, 3, 0 },
	{ "hybrid-atom", 0x05d0, 2, 0x03 },
	{ "hybrid-atom", 0x06d0, 2, 0x0f },
};

/* Numbers the counters of the last event in the way of the table. */
static u32 counters(void)
{
	u32 fixed = spec_pmds() & desc.fixed_pmds;

	return (spec_pmds() & ~fixed) | (fixed >> __ffs(desc.fixed_pmds)) * FIXED(0);
}

int main(void)
{
	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct lpmu_raw raw = {
			.config = rows[i].code,
			.precise = rows[i].level,
			.user = true,
			.sampling = true,
		};

		ktap_begin();
		use(rows[i].cpu);
		CHECK_EQ(encode_raw(raw), rows[i].pmds ? 0 : -EOPNOTSUPP);
		if (rows[i].pmds)
			CHECK_EQ(counters(), rows[i].pmds);
		ktap_end("%s: %#06x at level %d", rows[i].cpu, rows[i].code, rows[i].level);
	}
	return ktap_done();
}
