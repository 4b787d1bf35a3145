/* The input is a kernel's metadata note, a code object's URI, and a whole code object, in turn. */
#include "capture/gpu/arguments.h"
#include "capture/gpu/code.h"
#include "capture/gpu/metadata.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	LT_AUTO(lt_arena_deinit) struct lt_arena arena = { 0 };
	lt_argument_slots slots;
	if (lt_kernel_argument_slots(&arena, data, size, "k", &slots) &&
	    slots.count > LT_MAX_KERNEL_ARGUMENTS)
		abort();
	char *copy = lt_arena_copy(&arena, data, size);
	struct lt_code_uri uri;
	lt_parse_code_uri(&arena, copy, &uri);

	LT_AUTO(lt_elf_file_close) struct lt_elf_file file = { 0 };
	lt_error_destroy(lt_elf_file_from_memory(&file, copy, size));
	static const char *const kernels[] = { "scalars", "by_value" };
	for (size_t i = 0; file.elf && i < LT_COUNT(kernels); i++) {
		GElf_Sym symbol;
		struct lt_dispatch dispatch = { .symbol = kernels[i] };
		if (lt_elf_symbol(file.elf, SHT_DYNSYM, kernels[i], &symbol))
			lt_read_kernel_arguments(&arena, file.elf, symbol.st_value, data,
						 LT_MIN(size, 48), &dispatch);
	}
	return 0;
}
