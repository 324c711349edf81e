# SPDX-License-Identifier: GPL-2.0
# Tests of the whole machine. They unload, suspend and reboot, so they are for a guest only,
# and each needs a boot of its own kind: tools/ci/test.plan runs them, not run_tests.

TEST_GEN_PROGS_EXTENDED := $(basename $(wildcard *.c))
TEST_GEN_FILES := ktap_helpers.sh
TEST_PROGS_EXTENDED := $(filter-out ktap_helpers.sh,$(wildcard *.sh))
LOCAL_HDRS := $(wildcard *.h)

# A kernel module, for which the guest's build names the kernel's headers.
TEST_GEN_FILES += $(if $(KDIR),lazypmu_lockup.ko)
EXTRA_CLEAN += $(OUTPUT)/lockup.build

include ../lib/common.mk

$(OUTPUT)/ktap_helpers.sh: $(KSELFTEST_DIR)/kselftest/ktap_helpers.sh
	$(Q)cp $< $@

$(OUTPUT)/lazypmu_lockup.ko: $(wildcard lockup_module/*)
	$(Q)mkdir -p $(@D)/lockup.build && cp $^ $(@D)/lockup.build
	$(Q)MAKEFLAGS= $(MAKE) -s -C $(KDIR) M=$(@D)/lockup.build modules
	$(Q)cp $(@D)/lockup.build/$(@F) $@
