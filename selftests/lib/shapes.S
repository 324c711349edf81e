/* SPDX-License-Identifier: GPL-2.0 */
/* shapes.h describes these. */
#include "shapes.h"

.macro begin name
	.text
	.globl	\name, \name\()_end
	.type	\name, @function
\name:
.endm

.macro end name
\name\()_end:
	.size	\name, . - \name
	/* This keeps perf from taking that label for the next function's name. */
	ud2
.endm

.macro make_trail name
	begin	\name
1:	call	7f
2:	lea	4f(%rip), %rax
3:	jmp	*%rax
	ud2
4:	dec	%rdi
5:	jnz	1b
	ret
7:	ret
	end	\name

	.data
	.globl	\name\()_steps
\name\()_steps:
	.quad	1b, 7b, 7b, 2b, 3b, 4b, 5b, 1b
.endm

/* The way in jumps, so that only the links leave calls behind. */
.macro make_descent name
	begin	\name
	lea	1f(%rip), %rax
	imul	$LINK_BYTES, %rdx
	sub	%rdx, %rax
	jmp	*%rax
.rept MAX_DEPTH
	call	2f
	ret
	ud2
2:
.endr
1:	jmp	*%rsi
	end	\name
.endm

	make_trail	trail
	make_trail	other_trail
	make_descent	descend
	make_descent	other_descend

	begin	walk
1:	mov	(%rdi), %rax
2:	mov	%rax, 8(%rdi)
3:	add	$WALK_STRIDE, %rdi
4:	dec	%rsi
5:	jnz	1b
	ret
	end	walk

	.data
	.globl	walk_steps
walk_steps:
	.quad	1b, 2b, 3b, 4b, 5b

	.section .note.GNU-stack, "", @progbits
