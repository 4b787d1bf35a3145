/*
 * Stripping removes the cold part's symbol, so it is found as the function that most of the loop's
 * far conditional jumps land in (x86-64), with the bounds that the unwind table gives it.
 */
#include "capture/python/eval_loop.h"

enum {
	MAX_LOOP_BYTES = 1 << 20,
	JUMP_BYTES = 6,
	MIN_JUMPS = 16, /* fewer are bytes that only look like jumps */
	TABLE_HEADER_BYTES = 12,
	TABLE_ENTRY_BYTES = 8,
	/* Version 1, then 4-byte encodings for the pointer, the count and the table. */
	USUAL_TABLE_HEADER = 0x3b031b01,
};

static int compare_addresses(const void *a, const void *b)
{
	return LT_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t function_start(struct lt_memory *memory, uint64_t header, uint64_t index)
{
	const uint64_t entry = header + TABLE_HEADER_BYTES + index * TABLE_ENTRY_BYTES;
	return header + (uint64_t)(int32_t)lt_read_word(memory, entry);
}

static bool function_bounds(struct lt_memory *memory, uint64_t header, uint64_t address,
			    uint64_t *start_ret, uint64_t *end_ret)
{
	if ((uint32_t)lt_read_word(memory, header) != USUAL_TABLE_HEADER)
		return false;
	const uint64_t count = (uint32_t)lt_read_word(memory, header + 8);
	uint64_t low = 0, high = count;
	while (low < high) {
		const uint64_t middle = (low + high) / 2;
		if (function_start(memory, header, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == 0 || low == count)
		return false;
	*start_ret = function_start(memory, header, low - 1);
	*end_ret = function_start(memory, header, low);
	return true;
}

struct lt_eval_loop lt_eval_loop_find(struct lt_target *target,
				      const struct lt_python_runtime *runtime)
{
	const struct lt_image *image = runtime->image;
	struct lt_eval_loop loop = { runtime->eval_start,
				     runtime->eval_start + runtime->eval_bytes };
	size_t size = LT_MIN(runtime->eval_bytes, MAX_LOOP_BYTES);
	LT_AUTO_FREE uint8_t *code = lt_alloc(size + 1, 1);
	size = target->memory->read(target->memory, loop.start, code, size);

	LT_AUTO(lt_vector_deinit) LT_VECTOR(uint64_t) targets = { 0 };
	for (size_t i = 0; i + JUMP_BYTES <= size; i++) {
		if (code[i] != 0x0f || (code[i + 1] & 0xf0) != 0x80)
			continue;
		const uint64_t to =
			loop.start + i + JUMP_BYTES + (uint64_t)lt_cpython_int(code, i + 2);
		if (to >= image->start && to < image->end && !lt_eval_loop_holds(&loop, to))
			LT_APPEND(NULL, &targets, to);
	}
	LT_SORT(&targets, compare_addresses);
	uint64_t start, end;
	if (!targets.count || !function_bounds(target->memory, image->eh_frame_header,
					       targets.items[targets.count / 2], &start, &end))
		return loop;
	size_t jumps = 0;
	LT_EACH(to, &targets)
		jumps += *to >= start && *to < end;
	if (jumps >= MIN_JUMPS) {
		loop.cold_start = start;
		loop.cold_end = end;
	}
	return loop;
}
