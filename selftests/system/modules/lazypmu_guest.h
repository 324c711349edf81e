/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints with the names of KVM's, and arguments of the same sizes. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM lazypmu_guest

#if !defined(LAZYPMU_GUEST_H) || defined(TRACE_HEADER_MULTI_READ)
#define LAZYPMU_GUEST_H

#include <linux/tracepoint.h>

TRACE_EVENT(kvm_entry,
	    TP_PROTO(void *vcpu, bool at_once),
	    TP_ARGS(vcpu, at_once),
	    TP_STRUCT__entry(__field(bool, at_once)),
	    TP_fast_assign(__entry->at_once = at_once;),
	    TP_printk("%d", __entry->at_once)
);

TRACE_EVENT(kvm_exit,
	    TP_PROTO(void *vcpu, u32 isa),
	    TP_ARGS(vcpu, isa),
	    TP_STRUCT__entry(__field(u32, isa)),
	    TP_fast_assign(__entry->isa = isa;),
	    TP_printk("%u", __entry->isa)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#include <trace/define_trace.h>
