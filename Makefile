# SPDX-License-Identifier: GPL-2.0
# The entry points; 'make help' lists them. Kbuild describes the module.

KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build
PREFIX ?= /usr/local
DEB_DIR ?= build

# Not VERSION: Kbuild has a variable of that name.
PACKAGE_VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
MODULE_DIRS := . dropin perf host switch sched x86
MODULE_SOURCES := Makefile Kbuild dkms.conf $(wildcard pmu_*.c include/*.h \
	$(addsuffix /*.[ch],$(filter-out .,$(MODULE_DIRS))))

# The release that the headers in KDIR are for, which need not be the running one.
release = $(or $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' \
	$(KDIR)/include/generated/utsrelease.h 2>/dev/null),$(KVER))
module-file = $(DESTDIR)/lib/modules/$(release)/updates/lazypmu.ko
header-file = $(DESTDIR)$(PREFIX)/include/lazypmu.h
dkms-dir = $(DESTDIR)/usr/src/lazypmu-$(PACKAGE_VERSION)
vm-dir = $(DESTDIR)$(PREFIX)/src/lazypmu-vm
vm-file = $(DESTDIR)$(PREFIX)/bin/lazypmu-vm
depmod = $(if $(DESTDIR),:,depmod $(release))

# Any kernel tree will do. Debian's is fetched only if a recipe asks for it.
KSRC ?= $(or $(shell tools/vm/linux-source),$(error Set KSRC to a Linux source tree))
ksrc-vars = $(foreach dir,$(KSRC),KSRC=$(dir) \
	KSELFTEST_DIR=$(dir)/tools/testing/selftests \
	PMU_EVENTS_DIR=$(dir)/tools/perf/pmu-events/arch/x86)

.PHONY: module tools selftests unit demo test test-more lint stress bench bench-page check-host \
	compile_commands.json deb clean help install install-module install-tools install-vm \
	install-dkms uninstall

module:
	@test -e $(KDIR)/Makefile || { \
		echo "No kernel headers in $(KDIR)."; \
		echo "Install them (Debian: apt install linux-headers-$(KVER)), or set KDIR."; \
		echo "'make demo' needs none: it builds and runs everything in a guest."; \
		exit 1; } >&2
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

# Distributions leave this script out of their headers, so it may come from KSRC.
# Linux 6.12 compiles a module in KDIR, by absolute paths; later ones compile it here.
gen-compile-commands = scripts/clang-tools/gen_compile_commands.py
compile_commands.json: module
	python3 $(or $(wildcard $(KDIR)/$(gen-compile-commands)),$(KSRC)/$(gen-compile-commands)) \
		-d $(if $(filter /%,$(file <modules.order)),$(KDIR),$(CURDIR)) -o $@ modules.order

tools:
	$(MAKE) -C tools/lazypmu

selftests:
	$(ksrc-vars) $(MAKE) -C selftests

unit:
	$(ksrc-vars) $(MAKE) -C selftests/unit run

demo:
	@tools/vm/run --no-module -- tools/demo

bench:
	@tools/bench/run

bench-page:
	@tools/bench/run --update

test:
	@set -f; tools/ci/run-plan tools/ci/test.plan $(ONLY)

test-more:
	@set -f; tools/ci/run-plan --beside tools/ci/test.plan tools/ci/more.plan $(ONLY)

stress:
	@set -f; tools/ci/run-plan --beside tools/ci/test.plan tools/ci/stress.plan $(ONLY)

lint:
	@tools/ci/lint $(ONLY)

check-host: module selftests
	@set -f; tools/ci/check-host $(ONLY)

install: install-module install-tools install-vm

install-module: module
	install -D -m 644 lazypmu.ko "$(module-file)"
	$(depmod)

install-tools: tools
	$(MAKE) -C tools/lazypmu install PREFIX="$(PREFIX)" DESTDIR="$(DESTDIR)"
	install -D -m 644 include/lazypmu.h "$(header-file)"

# lazypmu-vm builds what it runs from these sources. A file of an older version must not stay.
install-vm:
	rm -rf "$(vm-dir)"
	install -d "$(vm-dir)" "$(DESTDIR)$(PREFIX)/bin"
	tools/vm/list-sources | tar -c --mode=a+rX,go-w -T - | tar -xp --no-same-owner -C "$(vm-dir)"
	chmod -R a+rX "$(vm-dir)"
	ln -sf ../src/lazypmu-vm/tools/vm/run "$(vm-file)"

install-dkms:
	@for file in $(MODULE_SOURCES); do \
		install -D -m 644 $$file "$(dkms-dir)/$$file" || exit; done

uninstall:
	$(MAKE) -C tools/lazypmu uninstall PREFIX="$(PREFIX)" DESTDIR="$(DESTDIR)"
	rm -rf "$(header-file)" "$(vm-file)" "$(vm-dir)"
	if [ -e "$(module-file)" ]; then rm "$(module-file)"; $(depmod); fi

deb:
	@MAKEFLAGS= tools/vm/enter -- tools/packaging/build-debs $(PACKAGE_VERSION) "$(DEB_DIR)"

# By hand, as the headers that built the module may not be at hand any more.
clean:
	rm -f $(foreach dir,$(MODULE_DIRS),$(dir)/*.o $(dir)/.*.o $(dir)/.*.cmd $(dir)/.*.d) \
		*.ko *.mod *.mod.c modules.order Module.symvers compile_commands.json
	rm -rf build
	$(MAKE) -C tools/lazypmu clean
	$(MAKE) -C selftests/unit clean
	if [ -d selftests/pmu/helpers ]; then $(MAKE) clean-selftests; fi

.PHONY: clean-selftests
clean-selftests:
	$(ksrc-vars) $(MAKE) -C selftests clean

define HELP
On this machine:
  make             the module, for the running kernel, KVER=RELEASE or KDIR=HEADERS
                   LPMU_CHECK=1 makes it check its invariants after every step
  make compile_commands.json
                   the module, and how each file was compiled, for clangd
  make tools       the lazypmu command
  make selftests   the kselftests; KSRC=LINUX-TREE avoids a download
  make unit        build and run the unit tests
  make install     the module, the command and lazypmu-vm; takes PREFIX and DESTDIR
                   (or install-module, install-tools, install-vm, install-dkms)
  make uninstall   remove those three
  make check-host  as root: load the module and run the kselftests on the real PMU
  make clean

In a Debian root and a guest, which are fetched and cached on first use:
  make demo        one perf stat before and after insmod, and the cost of a switch
  make test        the tests; ONLY='JOB...' picks from tools/ci/test.plan
  make test-more   some of them on more kernels and profiles, and 'make install' from a clone
  make stress      the long tests; ONLY picks from tools/ci/stress.plan
  make bench       the benchmarks, compared with the manual's figures;
                   bench-page also replaces those
  make lint        every linter; ONLY='CHECK...' picks some
  make deb         the DKMS, tools and lazypmu-vm packages, in build/
endef

help:
	@: $(info $(HELP))
