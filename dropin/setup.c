// SPDX-License-Identifier: GPL-2.0
/*
 * The drop-in mode: lazypmu switches the events of the built-in driver's own PMUs.
 *
 * This folder is the only place where lazypmu changes what belongs to that driver. It
 * replaces function pointers in the driver's struct pmu, in its NMI handler's entry and
 * in its events. This file has the order in which they are replaced and put back.
 *
 *   builtin.c		finds the built-in driver
 *   conditions.c	checks what we assume of it
 *   callbacks.c	stands in for its callbacks
 *   adopt.c		gives its events our side
 *   hands.c		moves a CPU's events from one driver to the other
 *   retake.c		decides when a CPU comes back to us
 *   svm.c		follows what it writes for KVM on AMD
 *   alias.c		passes events that name lazypmu on to it
 */
#include "dropin/adopt.h"
#include "dropin/alias.h"
#include "dropin/callbacks.h"
#include "dropin/conditions.h"
#include "dropin/hands.h"
#include "dropin/retake.h"
#include "dropin/setup.h"
#include "dropin/svm.h"
#include "host/owner.h"

int __init lpmu_dropin_init(struct lpmu_unit *unit)
{
	unit->pmu.event_init = lpmu_alias_event_init;
	unit->show = lpmu_retake_show;
	lpmu_probe_lender = lpmu_lend_cpu;
	return lpmu_conditions_init();
}

int __init lpmu_dropin_start(void)
{
	int err;

	/* Whether Force Abort may be set is the built-in driver's setting, which we cannot follow. */
	if (lpmu_allow_guarded(false))
		lpmu_owner_put();
	lpmu_svm_init();

	lpmu_retake_prepare();
	lpmu_callbacks_install();
	lpmu_adopt_old_events();
	err = lpmu_retake_start();
	if (err)
		lpmu_dropin_stop();
	return err;
}

void lpmu_dropin_stop(void)
{
	lpmu_retake_stop();
	lpmu_adopt_stop();
	lpmu_callbacks_remove();
	lpmu_retake_exit();
	lpmu_adopt_exit();
	lpmu_svm_exit();
}

void lpmu_dropin_exit(void)
{
	lpmu_conditions_exit();
}
