#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Installs lazypmu as a user would, uses it and removes it. boot_and_install.sh runs
# this in a guest with no checkout, with the packages or a repository beside it.
# shellcheck source=selftests/system/lib.sh
. "$(dirname "$0")/lib.sh"

DOCS=/usr/share/doc/lazypmu-tools

counts_after_modprobe() {
	modprobe lazypmu
	capture out perf stat -x, -e lazypmu/instructions/u true
	between 10000 10000000 "$(stat_count lazypmu/instructions/u out)" instructions
	capture out lazypmu status
	modprobe -r lazypmu
}

manual_page_is_found() {
	capture out man -w lazypmu
	expect 'lazypmu\.[18]' out
}

# Prints each file that a page of the manual links to, includes or cites, as a path from the top.
manual_references() {
	local page

	grep -oP '\]\(\K[^)#:]+(?=[)#])' README.md
	for page in Documentation/*.rst; do
		grep -oP '<\K[^<>#: ]+(?=(#[^>]*)?>`_)|\.\. (image|figure|\w*include):: \K.*' "$page" |
			sed 's|^|Documentation/|' || true
	done
	grep -ohE 'Documentation/examples/[a-z_]+\.c' Documentation/*.rst
}

manual_links_work() {
	local file

	(cd "$DOCS" && manual_references) | sort -u >references
	expect '^Documentation/usage\.rst$' references
	expect '^Documentation/examples/self_monitor\.c$' references
	while read -r file; do
		[ -s "$DOCS/$file" ] || fail "the manual refers to $file, which is not in $DOCS"
	done <references
}

nothing_is_left() {
	refused out modprobe lazypmu
	expect 'not found' out
	find /usr/{bin,sbin,local,src,include} /usr/share/{doc,man,bash-completion} \
		/usr/lib/modules/*/updates /var/lib/dkms -name '*lazypmu*' >left 2>/dev/null || true
	reject . left
}

packages_install() {
	refused out modinfo lazypmu
	capture out dpkg -i "$HERE"/lazypmu-{dkms,tools}_*.deb
	capture out dkms status
	expect "^lazypmu/.*, $(uname -r | tr + .), .*installed" out
}

packages_are_removed() {
	capture out dpkg --purge lazypmu-dkms lazypmu-tools
}

clone_installs() {
	refused out modinfo lazypmu
	capture out git clone "file://$HERE/lazypmu.git" /root/lazypmu
	# Name gcc, as a call of cc would not go through ccache.
	capture out env CC=gcc make -C /root/lazypmu -j"$(nproc)" install
	git -C /root/lazypmu status --porcelain >changes
	reject . changes
}

clone_uninstalls() {
	capture out make -C /root/lazypmu uninstall
}

guest_only
cp -a "$HERE/ccache" /tmp
export PATH=/usr/lib/ccache:/usr/local/bin:$PATH CCACHE_DIR=/tmp/ccache
# The guest's dpkg is set up to leave manual pages out, which a user's is not.
rm /etc/dpkg/dpkg.cfg.d/99mmdebstrap
# Each run of depmod would take a minute to read these modules, which the test does not need.
rm -r "/lib/modules/$(uname -r)/kernel"/{drivers,fs,net,sound}
if [ -d "$HERE/lazypmu.git" ]; then
	run_tests clone_installs counts_after_modprobe manual_page_is_found \
		clone_uninstalls nothing_is_left
else
	run_tests packages_install counts_after_modprobe manual_page_is_found \
		manual_links_work packages_are_removed nothing_is_left
fi
