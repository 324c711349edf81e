/* SPDX-License-Identifier: GPL-2.0 */
/*
 * work.c adds up the instructions here, so change both together. There is no plain jump, which
 * not every CPU counts as a branch.
 */
#include <asm/unistd.h>

#include "work.h"

/* 6 instructions */
.macro make_call offset, base
	mov	\offset(\base), %rax
	mov	\offset + 8(\base), %rdi
	mov	\offset + 16(\base), %rsi
	mov	\offset + 24(\base), %rdx
	mov	\offset + 32(\base), %r10
	syscall
.endm

/* 1 instruction, then SPIN_LENGTH for each turn */
.macro make_turns count
	mov	\count, %rcx
9:	nop
	dec	%rcx
	jnz	9b
.endm

	.text
	.globl	work_text_start, work_text_end, work_loop, spin
work_text_start:

/* long work_loop(const struct work *work): negative if any call failed */
	.type	work_loop, @function
work_loop:
	push	%rbp
	mov	%rsp, %rbp
	push	%rbx
	push	%r12
	push	%r13
	mov	%rdi, %rbx
	mov	WORK_ROUNDS(%rbx), %r12
	make_call WORK_BEGIN, %rbx
	mov	%rax, %r8
.Lround:
	lea	WORK_CALLS(%rbx), %r13
	mov	WORK_NR_CALLS(%rbx), %r9
.Lcall:
	make_turns WORK_SPINS(%rbx)
	make_call 0, %r13
	mov	(%r13), %rdx
	xor	$__NR_fork, %rdx
	or	%rax, %rdx
	jz	.Lchild
	or	%rax, %r8
	add	$CALL_SIZE, %r13
	dec	%r9
	jnz	.Lcall
	dec	%r12
	jnz	.Lround
	make_call WORK_END, %rbx
	or	%r8, %rax
	pop	%r13
	pop	%r12
	pop	%rbx
	pop	%rbp
	ret
.Lchild:
	make_turns WORK_SPINS(%rbx)
	mov	$__NR_exit, %eax
	xor	%edi, %edi
	syscall
	.size	work_loop, . - work_loop

	.type	spin, @function
spin:
	make_turns %rdi
	ret
	.size	spin, . - spin

work_text_end:
	.section .note.GNU-stack, "", @progbits
