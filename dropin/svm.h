/* SPDX-License-Identifier: GPL-2.0 */
/* Following KVM on AMD, where it makes the built-in driver write the PMU. */
#ifndef LAZYPMU_DROPIN_SVM_H
#define LAZYPMU_DROPIN_SVM_H

/** lpmu_svm_init() - have host/foreign.c watch from the moment that kvm_amd is there */
void lpmu_svm_init(void);

/** lpmu_svm_exit() - undo lpmu_svm_init() */
void lpmu_svm_exit(void);

#endif /* LAZYPMU_DROPIN_SVM_H */
