# SPDX-License-Identifier: GPL-2.0

TEST_GEN_PROGS := $(basename $(wildcard *.c))
TEST_GEN_FILES := example_c.bin example_cxx.bin

include ../lib/common.mk

# As a user would build it, but with every warning that users turn on.
EXAMPLE := $(TOP)/Documentation/examples/self_monitor.c $(TOP)/include/lazypmu.h
EXAMPLE_FLAGS := -O2 -Wall -Wextra -Wconversion -Wshadow -pedantic -I$(TOP)/include $(USERCFLAGS)

$(OUTPUT)/example_c.bin: $(EXAMPLE)
	$(call msg,CC,,$@)
	$(Q)$(CC) -std=gnu99 $(EXAMPLE_FLAGS) $< -o $@

$(OUTPUT)/example_cxx.bin: $(EXAMPLE)
	$(call msg,CXX,,$@)
	$(Q)$(CC) -x c++ -std=c++11 -fno-exceptions $(EXAMPLE_FLAGS) $< -o $@
