# SPDX-License-Identifier: GPL-2.0
# What differs between PMU families; tools/ci/test.plan runs these on each profile.

TEST_GEN_PROGS := generic overflow
TEST_PROGS_EXTENDED := load.sh

include ../lib/common.mk
