/* SPDX-License-Identifier: GPL-2.0 */
/* The callbacks that stand in for the built-in driver's. */
#ifndef LAZYPMU_DROPIN_CALLBACKS_H
#define LAZYPMU_DROPIN_CALLBACKS_H

/** lpmu_callbacks_install() - have perf and the NMI call us in place of the built-in driver */
void lpmu_callbacks_install(void);

/** lpmu_callbacks_remove() - undo that, once the built-in driver has every CPU */
void lpmu_callbacks_remove(void);

#endif /* LAZYPMU_DROPIN_CALLBACKS_H */
