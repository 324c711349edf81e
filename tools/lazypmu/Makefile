# SPDX-License-Identifier: GPL-2.0
# The lazypmu command. Needs libpfm4 and json-c.

PREFIX ?= /usr/local
TOP := ../..

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(TOP)/dkms.conf)
INCLUDES = tools/shim include tools/cpus tools/emu tools/measure

CFLAGS ?= -O2 -g
override CFLAGS += -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare
override CFLAGS += -Wno-missing-field-initializers
override CPPFLAGS += -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -MMD -MP $(INCLUDES:%=-I$(TOP)/%)
override LDLIBS += -lpfm -ljson-c -pthread

# The benchmark measures the workloads on which the tests check the budgets.
WORKLOADS := $(basename $(wildcard $(TOP)/tools/measure/*.[cS]))
# Plans come from the module's own scheduler and tables.
MODULE := $(filter-out %/bm.c,$(wildcard $(TOP)/pmu_sched.c $(TOP)/sched/*.c $(TOP)/x86/*.c $(TOP)/tools/cpus/*.c))
OBJS := $(patsubst %,obj/%.o,$(basename $(wildcard *.c)) $(WORKLOADS:$(TOP)/%=%) $(MODULE:$(TOP)/%.c=%))

all: lazypmu

lazypmu: $(OBJS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

obj/main.o: $(TOP)/dkms.conf
obj/tools/measure/%.o: INCLUDES = include tools/emu

define compile
@mkdir -p $(@D)
$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<
endef

obj/%.o: %.c
	$(compile)
obj/%.o: $(TOP)/%.c
	$(compile)
obj/%.o: $(TOP)/%.S
	$(compile)

BINARY = $(DESTDIR)$(PREFIX)/bin/lazypmu
MANUAL = $(DESTDIR)$(PREFIX)/share/man/man1/lazypmu.1
COMPLETION = $(DESTDIR)$(PREFIX)/share/bash-completion/completions/lazypmu

install: lazypmu
	install -D -m 755 lazypmu "$(BINARY)"
	install -D -m 644 lazypmu.1 "$(MANUAL)"
	install -D -m 644 completion.bash "$(COMPLETION)"

uninstall:
	$(RM) "$(BINARY)" "$(MANUAL)" "$(COMPLETION)"

clean:
	$(RM) -r lazypmu obj

.PHONY: all install uninstall clean

-include $(OBJS:.o=.d)
