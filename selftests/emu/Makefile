# SPDX-License-Identifier: GPL-2.0

OUTPUT ?= $(CURDIR)
TEST_GEN_PROGS := driver extensions registers
TEST_PROGS_EXTENDED := arguments.sh
LOCAL_HDRS := emu_test.h

# Ahead of the helpers' archive, which these use.
$(addprefix $(OUTPUT)/,$(TEST_GEN_PROGS)): emu_test.c mix.S

include ../lib/common.mk
