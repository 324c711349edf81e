# SPDX-License-Identifier: GPL-2.0
# Tests of the whole machine. They unload, suspend and reboot, so they are for a guest only,
# and each needs a boot of its own kind: tools/ci/test.plan runs them, not run_tests.

TEST_GEN_PROGS_EXTENDED := $(basename $(wildcard *.c))
TEST_GEN_FILES := ktap_helpers.sh
TEST_PROGS_EXTENDED := $(filter-out ktap_helpers.sh,$(wildcard *.sh))
LOCAL_HDRS := $(wildcard *.h)

# Kernel modules, for which the guest's build names the kernel's headers.
MODULES := lazypmu_lockup.ko lazypmu_guest.ko
TEST_GEN_FILES += $(if $(KDIR),$(MODULES))
EXTRA_CLEAN += $(OUTPUT)/modules.build

include ../lib/common.mk

$(OUTPUT)/ktap_helpers.sh: $(KSELFTEST_DIR)/kselftest/ktap_helpers.sh
	$(Q)cp $< $@

$(MODULES:%=$(OUTPUT)/%) &: $(wildcard modules/*)
	$(Q)mkdir -p $(@D)/modules.build && cp $^ $(@D)/modules.build
	$(Q)MAKEFLAGS= $(MAKE) -s -C $(KDIR) M=$(@D)/modules.build modules
	$(Q)cp $(MODULES:%=$(@D)/modules.build/%) $(@D)
