/* SPDX-License-Identifier: GPL-2.0 */
/* Making a change of the right to use RDPMC take effect. */
#ifndef LAZYPMU_HOST_RDPMC_RIGHT_H
#define LAZYPMU_HOST_RDPMC_RIGHT_H

#include <linux/mm_types.h>

void lpmu_drop_lazy_mm(void);
void lpmu_reload_mm(struct mm_struct *mm);

#endif /* LAZYPMU_HOST_RDPMC_RIGHT_H */
