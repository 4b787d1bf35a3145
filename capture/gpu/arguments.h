#pragma once

#include <gelf.h>

#include "trace/gpu.h"

enum {
	LT_KERNARG_BYTES = 4096 /* HIP's limit */
};

/**
 * Sets the arguments of a dispatch that has its symbol, from the bytes of its argument segment.
 * `entry` is the kernel's ELF address. Names and types come from DWARF, if the object has it.
 */
void lt_read_kernel_arguments(struct lt_arena *arena, Elf *elf, uint64_t entry, const void *bytes,
			      size_t size, struct lt_dispatch *dispatch);
