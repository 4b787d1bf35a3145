/*
 * A stack is full of return addresses that earlier calls left behind, so one is believed only if
 * the walk from it holds up. In order of trust: a direct call to the very code that we stand in;
 * the frame pointer's record; the nearest other call.
 */
#include "capture/native/guess.h"

enum {
	WORD_BYTES = 8,
	SCAN_BYTES = 128 << 10,
	MAX_TRIALS = 256,
	TRIAL_FRAMES = 64,
	SAVED_REGISTER_SLOTS = 8,
	LARGEST_FUNCTION_BYTES = 1 << 20,
};

struct guesser {
	struct lt_target *target;
	struct lt_cfi *cfi;
	struct lt_registers from;
};

/* What a word on the stack would mean as a return address. */
struct meaning {
	const struct lt_site *site; /* NULL if it can be none */
	bool calls_this_code;
};

static struct meaning meaning_of(const struct guesser *guesser, uint64_t address)
{
	struct lt_memory *memory = guesser->target->memory;
	const struct lt_mapping *mapping = lt_target_mapping(guesser->target, address);
	if (!mapping || !mapping->executable)
		return (struct meaning){ 0 };
	const struct lt_site *site = lt_cfi_site(guesser->cfi, address, true);
	uint64_t callee = 0;
	if (!site->signal_return && !lt_arch_follows_call(memory, address, &callee))
		return (struct meaning){ 0 };
	callee = callee ? lt_arch_through_linker_stub(memory, callee) : 0;
	const bool near = guesser->from.value[LT_REGISTER_PC] - callee < LARGEST_FUNCTION_BYTES;
	return (struct meaning){ site, callee && near &&
					       !lt_cfi_site(guesser->cfi, callee, false)->rule };
}

static struct lt_registers after_return(const struct guesser *guesser, uint64_t slot, uint64_t fp)
{
	struct lt_registers caller = guesser->from;
	caller.value[LT_REGISTER_PC] = lt_read_word(guesser->target->memory, slot);
	caller.value[LT_REGISTER_SP] = slot + WORD_BYTES;
	caller.value[LT_REGISTER_FP] = fp;
	return caller;
}

/* Whether unwind information leads from here, through real calls, to an end that makes sense. */
static bool walk_holds_up(const struct guesser *guesser, struct lt_registers registers)
{
	for (int depth = 0; depth < TRIAL_FRAMES; depth++) {
		const uint64_t pc = registers.value[LT_REGISTER_PC],
			       sp = registers.value[LT_REGISTER_SP];
		const struct meaning meaning = meaning_of(guesser, pc);
		uint8_t frame[LT_SIGNAL_FRAME_BYTES];
		if (!meaning.site)
			return depth && lt_cfi_site(guesser->cfi, pc, true)->stack_start;
		/* Leftovers of a call from the same caller lead into the true return address. */
		if (depth && meaning.calls_this_code)
			return false;
		if (meaning.site->signal_return)
			return lt_read(guesser->target->memory, sp, frame, sizeof(frame)) &&
			       lt_arch_signal_frame(frame, &registers);
		if (!meaning.site->rule)
			return depth > 0;
		const enum lt_step step = lt_cfi_step(guesser->cfi, meaning.site, &registers);
		if (step != LT_STEP_DONE || registers.value[LT_REGISTER_SP] <= sp)
			return step == LT_STEP_OUTERMOST;
	}
	return true;
}

/* Callers may need their frame pointer: it was pushed on entry, or is still in its register. */
static bool try_slot(const struct guesser *guesser, uint64_t slot, struct lt_registers *ret)
{
	const uint64_t lowest = LT_MAX(guesser->from.value[LT_REGISTER_SP],
				       slot - SAVED_REGISTER_SLOTS * WORD_BYTES);
	for (uint64_t pushed = slot - WORD_BYTES; pushed >= lowest && pushed < slot;
	     pushed -= WORD_BYTES) {
		const uint64_t fp = lt_read_word(guesser->target->memory, pushed);
		*ret = after_return(guesser, slot, fp);
		if (fp - slot < INT32_MAX && walk_holds_up(guesser, *ret))
			return true;
	}
	*ret = after_return(guesser, slot, guesser->from.value[LT_REGISTER_FP]);
	return walk_holds_up(guesser, *ret);
}

/* The slot of the return address in the frame pointer's record, or 0 if that is not believable. */
static uint64_t frame_record(const struct guesser *guesser, struct lt_registers *ret)
{
	const uint64_t fp = guesser->from.value[LT_REGISTER_FP],
		       sp = guesser->from.value[LT_REGISTER_SP];
	const struct lt_mapping *stack = lt_target_mapping(guesser->target, fp);
	if (fp < sp || fp % WORD_BYTES || !stack || stack != lt_target_mapping(guesser->target, sp))
		return 0;
	*ret = after_return(guesser, fp + WORD_BYTES, lt_read_word(guesser->target->memory, fp));
	const struct lt_site *site = meaning_of(guesser, ret->value[LT_REGISTER_PC]).site;
	return site && (!site->rule || walk_holds_up(guesser, *ret)) ? fp + WORD_BYTES : 0;
}

/* The first return address below `end` whose walk holds up. */
static enum lt_guess scan(const struct guesser *guesser, uint64_t end, bool only_calls_here,
			  struct lt_registers *ret)
{
	const uint64_t start = guesser->from.value[LT_REGISTER_SP] & ~(uint64_t)(WORD_BYTES - 1);
	enum lt_guess result = LT_GUESS_CALLER;
	size_t trials = 0;
	for (uint64_t slot = start; slot < end && slot - start < SCAN_BYTES && trials < MAX_TRIALS;
	     slot += WORD_BYTES) {
		const struct meaning meaning =
			meaning_of(guesser, lt_read_word(guesser->target->memory, slot));
		if (!meaning.site)
			continue;
		if (!meaning.site->rule && !meaning.site->signal_return) {
			/* More code of this kind: a direct call beyond it may well be the call to
			 * it. */
			if (only_calls_here)
				break;
			result = LT_GUESS_FARTHER_OUT;
		} else if (meaning.calls_this_code || !only_calls_here) {
			trials++;
			if (try_slot(guesser, slot, ret))
				return result;
		}
	}
	return LT_GUESS_NONE;
}

enum lt_guess lt_guess_caller(struct lt_target *target, struct lt_cfi *cfi,
			      struct lt_registers *registers)
{
	const struct guesser guesser = { target, cfi, *registers };
	struct lt_registers caller, by_frame_pointer;
	const uint64_t record = frame_record(&guesser, &by_frame_pointer);
	const struct lt_mapping *stack =
		lt_target_mapping(target, registers->value[LT_REGISTER_SP]);
	const uint64_t end = record ? record : stack ? stack->end : 0;

	enum lt_guess result = scan(&guesser, end, true, &caller);
	if (result == LT_GUESS_NONE && record) {
		caller = by_frame_pointer;
		result = LT_GUESS_CALLER;
	} else if (result == LT_GUESS_NONE) {
		result = scan(&guesser, end, false, &caller);
	}
	if (result != LT_GUESS_NONE)
		*registers = caller;
	return result;
}
