/* The layout of a kernel's arguments, from the MessagePack note of its code object. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

enum {
	LT_MAX_KERNEL_ARGUMENTS = 512
};

struct lt_argument_slot {
	const char *name; /* few compilers give it */
	uint32_t offset, size;
	bool pointer;
};

typedef LT_VECTOR(struct lt_argument_slot) lt_argument_slots;

/**
 * The arguments that the kernel's source declares, without the hidden ones, in the arena. False if
 * the note is damaged or does not describe the kernel.
 */
bool lt_kernel_argument_slots(struct lt_arena *arena, const void *note, size_t size,
			      const char *symbol, lt_argument_slots *ret);
