# SPDX-License-Identifier: GPL-2.0

OUTPUT ?= $(CURDIR)
TEST_GEN_PROGS := detect sample share
TEST_GEN_PROGS_EXTENDED := return_chain
TEST_PROGS_EXTENDED := perf.sh
LOCAL_HDRS := bm.h

$(addprefix $(OUTPUT)/,$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED)): patterns.S

$(OUTPUT)/return_chain: private LDFLAGS += -nostartfiles -static

include ../lib/common.mk
