# SPDX-License-Identifier: GPL-2.0
# Include this after setting TEST_GEN_PROGS: it adds the kernel's lib.mk and links each
# program with the helpers in this directory and in tools/measure/.

HELPERS := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
TOP := $(abspath $(HELPERS)/../..)
HELPER_DIRS := $(HELPERS) $(TOP)/tools/measure
OUTPUT ?= $(CURDIR)

ifeq ($(wildcard $(KSELFTEST_DIR)/lib.mk),)
$(error Set KSELFTEST_DIR to tools/testing/selftests of a Linux source tree, or build from $(TOP))
endif

CFLAGS += -O1 -g -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare
CFLAGS += -Wno-missing-field-initializers -fno-omit-frame-pointer
CFLAGS += $(HELPER_DIRS:%=-I%) -I$(TOP)/include -I$(TOP)/tools/emu -isystem $(KSELFTEST_DIR)
# Lazy binding would add the dynamic linker's instructions to whichever count comes first.
LDFLAGS += -pthread -Wl,-z,now

HELPER_HDRS := $(wildcard $(HELPER_DIRS:%=%/*.h)) $(TOP)/tools/emu/emu_abi.h $(TOP)/include/lazypmu.h
HELPER_OBJS := $(patsubst $(TOP)/%,$(OUTPUT)/helpers/%.o,$(wildcard $(HELPER_DIRS:%=%/*.[cS])))
HELPER_LIB := $(OUTPUT)/helpers/helpers.a
LOCAL_HDRS += $(HELPER_HDRS)
EXTRA_CLEAN += $(OUTPUT)/helpers

include $(KSELFTEST_DIR)/lib.mk

$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED): $(HELPER_LIB)

$(HELPER_LIB): $(HELPER_OBJS)
	$(Q)$(RM) $@
	$(Q)$(AR) rcs $@ $^

$(OUTPUT)/helpers/%.o: $(TOP)/% $(HELPER_HDRS)
	$(call msg,CC,,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) -c $< -o $@
