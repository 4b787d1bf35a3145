# Code with no symbol of its own, after a symbol with a size and after one without.
	.text
	.globl	sized, sizeless, __inner_alias, outer
	.type	sized, @function
	.type	sizeless, @function
	.type	__inner_alias, @function
	.type	outer, @function
sized:	.fill	16, 1, 0x90
	.size	sized, 16
	.fill	16, 1, 0x90
sizeless:
	.fill	16, 1, 0x90
__inner_alias:
outer:	.fill	16, 1, 0x90
	.size	__inner_alias, 16
	.size	outer, 16
	.section .note.GNU-stack, "", @progbits
