/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the module's header of this name: hardware.c is the hardware. */
#ifndef LAZYPMU_HW_H
#define LAZYPMU_HW_H

#include <linux/kernel.h>

#define LPMU_CR4_READ_TRAPS	false

u64 lpmu_hw_read(u32 addr);
void lpmu_hw_write(u32 addr, u64 value);
u64 lpmu_hw_rdpmc(u32 index);
bool lpmu_hw_user_rdpmc(void);
bool lpmu_hw_has_virt(void);
bool lpmu_hw_virt_on(void);
void lpmu_hw_unmask(void);

#endif /* LAZYPMU_HW_H */
