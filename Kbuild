# SPDX-License-Identifier: GPL-2.0

obj-m := lazypmu.o

# From the top layer down. Each file in these folders is part of the module.
lpmu-sources := pmu_x86.c dropin/*.c perf/*.c host/*.c pmu_ctxsw.c switch/*.c \
		pmu_sched.c sched/*.c pmu_core.c x86/*.c
lazypmu-y := $(patsubst $(src)/%.c,%.o,$(wildcard $(addprefix $(src)/,$(lpmu-sources))))

ccflags-y := -I$(src) -I$(src)/include
# "make LPMU_CHECK=1" checks the invariants of switch/check.c after every step.
ccflags-y += $(if $(filter 1,$(LPMU_CHECK)),-DLPMU_CHECK)
CFLAGS_pmu_x86.o := -DLPMU_VERSION='$(shell sed -n 's/^PACKAGE_VERSION=//p' $(src)/dkms.conf)'

# Distributions backport interfaces, so include/compat.h goes by what the
# headers declare. $(call lpmu-have,NAME,word,header) defines LPMU_HAVE_NAME.
lpmu-have = $(shell grep -qsw '$(2)' $(srctree)/$(3) && echo -DLPMU_HAVE_$(1))

ccflags-y += $(call lpmu-have,HRTIMER_SETUP,hrtimer_setup,include/linux/hrtimer.h)
ccflags-y += $(call lpmu-have,SYSCORE,register_syscore,include/linux/syscore_ops.h)
ccflags-y += $(call lpmu-have,MSRQ,native_wrmsrq,arch/x86/include/asm/msr.h)
ccflags-y += $(call lpmu-have,PMU_REVOKE,int perf_pmu_unregister,include/linux/perf_event.h)
ccflags-y += $(call lpmu-have,DFL_WQ,system_dfl_wq,include/linux/workqueue.h)
ccflags-y += $(call lpmu-have,CPUID_API,cpuid_count,arch/x86/include/asm/cpuid/api.h)
ccflags-y += $(call lpmu-have,IRQ_COUNTS,IRQ_COUNT_CALL_FUNCTION,arch/x86/include/asm/hardirq.h)

# Newer kernels export this function to KVM alone, which its line then says in a last column.
ccflags-y += $(shell grep -qsx '.*[[:space:]]cr4_read_shadow[[:space:]].*_GPL[[:space:]]*' \
		$(objtree)/Module.symvers && echo -DLPMU_HAVE_CR4_SHADOW)
