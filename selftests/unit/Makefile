# SPDX-License-Identifier: GPL-2.0
# Unit tests: the module's own sources, built in user space under ASan and UBSan.
#
#   make run                     build and run them all
#   make run TESTS=sched_search  only some
#   make run SEED=123            repeat a run
#   make bench                   count the scheduler's instructions

top := ../..
O ?= build

CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Werror \
	-Wno-missing-field-initializers -fsanitize=address,undefined -fno-sanitize-recover=all
override CPPFLAGS += -I$(top)/tools/shim -I$(top) -I$(top)/include -I$(top)/tools/cpus -MMD -MP

TESTS ?= $(basename $(wildcard sched_*.c switch_*.c x86_*.c))

# Branch Monitoring is a driver of its own, not a description.
module := $(filter-out %/bm.c,$(wildcard $(top)/pmu_sched.c $(top)/sched/*.c $(top)/x86/*.c))
module += $(top)/tools/cpus/cpus.c
helpers := ktap.c problem.c
objects := $(module:$(top)/%.c=$(O)/module/%.o) $(helpers:%.c=$(O)/%.o)
programs := $(addprefix $(O)/,$(TESTS))

# These files run on a model of the machine and the kernel, which has headers of its own.
driver := pmu_core.c pmu_ctxsw.c switch/*.c perf/callbacks.c perf/nmi.c perf/rdpmc.c \
	perf/throttle.c host/arrival.c host/fold.c host/idle.c host/unit.c host/user_return.c
model := $(patsubst $(top)/%.c,$(O)/module/%.o,$(wildcard $(driver:%=$(top)/%)))
model += $(patsubst %.c,$(O)/%.o,$(wildcard model/*.c))

# model/kernel.h stands in for each of these headers.
stand_ins := bug cpuhotplug cpumask delay irq_work jiffies mm_types moduleparam mutex percpu \
	preempt sched timekeeping user-return-notifier
stand_ins := $(patsubst %,$(O)/include/%.h,compat asm/nmi asm/tsc $(stand_ins:%=linux/%))

.PHONY: all run run_tests bench clean
.SECONDARY:

all: $(programs)

run run_tests: $(programs)
	@./run $^

$(O)/module/%.o: $(top)/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(own_flags) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(own_flags) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(stand_ins):
	@mkdir -p $(@D)
	@echo '#include "model/kernel.h"' >$@

$(model) $(O)/switch_model.o: $(stand_ins)
$(model) $(O)/switch_model.o: own_flags := -DLPMU_CHECK -Imodel/include -I$(O)/include -I.
$(O)/switch_model: $(model)
$(O)/sched_bound.o: own_flags := -finstrument-functions

$(O)/libunit.a: $(objects)
	$(RM) $@
	$(AR) rcs $@ $^

$(programs): $(O)/%: $(O)/%.o $(O)/libunit.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(O)/libunit.a

# Without sanitizers, and with the kernel's choice of instructions.
bench:
	@mkdir -p $(O)
	$(CC) $(filter -I%,$(CPPFLAGS)) -std=gnu11 -O2 -mgeneral-regs-only -o $(O)/bench \
		bench.c $(helpers) $(module)
	$(O)/bench

clean:
	$(RM) -r $(O)

-include $(objects:.o=.d) $(model:.o=.d) $(programs:=.d)
