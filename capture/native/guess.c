/*
 * A stack is full of return addresses that earlier calls left behind, so one is believed only if
 * the walk from it holds up. In order of trust: a direct call to the very code that we stand in;
 * the frame pointer's record; the nearest other call.
 */
#include "capture/native/guess.h"

enum {
	WORD_BYTES = 8,
	SCAN_BYTES = 128 << 10,
	MAX_CANDIDATES = 256,
	TRIAL_FRAMES = 48,
	SAVED_REGISTER_SLOTS = 8,
	STALE_CHAIN_FRAMES = 12,
	LARGEST_FUNCTION_BYTES = 1 << 20,
};

enum trust { CALLS_THIS_CODE, CALLS_UNKNOWN, CALLS_OTHER_CODE, NO_RETURN_ADDRESS };

struct guesser {
	struct lt_target *target;
	struct lt_cfi *cfi;
	struct lt_registers from;
};

struct candidate {
	uint64_t slot; /* where on the stack the return address lies */
	enum trust trust;
	bool has_rule;
};

static struct candidate examine(const struct guesser *guesser, uint64_t slot)
{
	struct lt_memory *memory = guesser->target->memory;
	const uint64_t address = lt_read_word(memory, slot), pc = guesser->from.value[LT_REGISTER_PC];
	const struct lt_mapping *mapping = lt_target_mapping(guesser->target, address);
	struct candidate candidate = { .slot = slot, .trust = NO_RETURN_ADDRESS };
	if (!mapping || !mapping->executable)
		return candidate;
	const struct lt_site *site = lt_cfi_site(guesser->cfi, address, true);
	uint64_t callee = 0;
	if (!site->signal_return && !lt_arch_follows_call(memory, address, &callee))
		return candidate;

	candidate.has_rule = site->rule || site->signal_return;
	const struct lt_site *callee_site = callee ? lt_cfi_site(guesser->cfi, callee, false) : NULL;
	if (!callee_site || !callee_site->is_code || lt_arch_is_linker_stub(memory, callee))
		candidate.trust = CALLS_UNKNOWN;
	else if (!callee_site->rule && pc - callee < LARGEST_FUNCTION_BYTES)
		candidate.trust = CALLS_THIS_CODE;
	else
		candidate.trust = CALLS_OTHER_CODE;
	return candidate;
}

/* Whether unwind information leads from here, through real calls, to an end that makes sense. */
static bool walk_holds_up(const struct guesser *guesser, struct lt_registers registers)
{
	for (int depth = 0; depth < TRIAL_FRAMES; depth++) {
		const uint64_t pc = registers.value[LT_REGISTER_PC], sp = registers.value[LT_REGISTER_SP];
		const struct lt_site *site = lt_cfi_site(guesser->cfi, pc, true);
		uint8_t frame[LT_SIGNAL_FRAME_BYTES];
		uint64_t callee;
		if (site->signal_return)
			return lt_read(guesser->target->memory, sp, frame, sizeof(frame)) &&
			       lt_arch_signal_frame(frame, &registers);
		if (site->stack_start)
			return true;
		if (!site->is_code || !lt_arch_follows_call(guesser->target->memory, pc, &callee))
			return false;
		if (!site->rule)
			return depth > 0;
		const enum lt_step step = lt_cfi_step(guesser->cfi, site, &registers);
		if (step == LT_STEP_OUTERMOST)
			return true;
		if (step == LT_STEP_FAILED || registers.value[LT_REGISTER_SP] <= sp)
			return false;
	}
	return true;
}

static struct lt_registers after_return(const struct guesser *guesser, uint64_t slot)
{
	struct lt_registers caller = guesser->from;
	caller.value[LT_REGISTER_PC] = lt_read_word(guesser->target->memory, slot);
	caller.value[LT_REGISTER_SP] = slot + WORD_BYTES;
	return caller;
}

/* Callers may need their frame pointer: it is still in its register, or was pushed on entry. */
static bool try_slot(const struct guesser *guesser, uint64_t slot, struct lt_registers *ret)
{
	struct lt_registers caller = after_return(guesser, slot);
	for (uint64_t i = 1; i <= SAVED_REGISTER_SLOTS + 1; i++) {
		const uint64_t fp = i <= SAVED_REGISTER_SLOTS
					    ? lt_read_word(guesser->target->memory, slot - i * WORD_BYTES)
					    : guesser->from.value[LT_REGISTER_FP];
		const bool pushed = slot - i * WORD_BYTES >= guesser->from.value[LT_REGISTER_SP];
		if (i <= SAVED_REGISTER_SLOTS && (!pushed || fp <= slot || fp - slot > INT32_MAX))
			continue;
		caller.value[LT_REGISTER_FP] = fp;
		if (walk_holds_up(guesser, caller)) {
			*ret = caller;
			return true;
		}
	}
	return false;
}

/* The slot of the return address in the frame pointer's record, or 0 if that is not believable. */
static uint64_t frame_record(const struct guesser *guesser, struct lt_registers *ret)
{
	const uint64_t fp = guesser->from.value[LT_REGISTER_FP], sp = guesser->from.value[LT_REGISTER_SP];
	const struct lt_mapping *stack = lt_target_mapping(guesser->target, fp);
	if (fp < sp || fp % WORD_BYTES || !stack || stack != lt_target_mapping(guesser->target, sp))
		return 0;
	const struct candidate candidate = examine(guesser, fp + WORD_BYTES);
	*ret = after_return(guesser, candidate.slot);
	ret->value[LT_REGISTER_FP] = lt_read_word(guesser->target->memory, fp);
	const bool believable = candidate.trust != NO_RETURN_ADDRESS &&
				(!candidate.has_rule || walk_holds_up(guesser, *ret));
	return believable ? candidate.slot : 0;
}

static size_t scan(const struct guesser *guesser, uint64_t end, struct candidate *found)
{
	const uint64_t start = guesser->from.value[LT_REGISTER_SP] & ~(uint64_t)(WORD_BYTES - 1);
	const struct lt_mapping *stack = lt_target_mapping(guesser->target, start);
	size_t count = 0;
	for (uint64_t slot = start; stack && slot < LT_MIN(end, stack->end) &&
				    slot - start < SCAN_BYTES && count < MAX_CANDIDATES;
	     slot += WORD_BYTES) {
		found[count] = examine(guesser, slot);
		count += found[count].trust != NO_RETURN_ADDRESS;
	}
	return count;
}

enum lt_guess lt_guess_caller(struct lt_target *target, struct lt_cfi *cfi,
			      struct lt_registers *registers)
{
	const struct guesser guesser = { target, cfi, *registers };
	struct lt_registers by_frame_pointer;
	const uint64_t record = frame_record(&guesser, &by_frame_pointer);
	struct candidate found[MAX_CANDIDATES];
	size_t count = scan(&guesser, record ? record : UINT64_MAX, found);

	struct lt_registers best = { 0 }, caller;
	enum trust best_trust = record ? CALLS_UNKNOWN : NO_RETURN_ADDRESS;
	bool passed_a_frame = false, skips_frames = false;
	for (size_t i = 0; i < count && best_trust != CALLS_THIS_CODE; i++) {
		const bool have_one = best.value[LT_REGISTER_PC] != 0;
		if (!found[i].has_rule && have_one)
			break;
		passed_a_frame |= !found[i].has_rule;
		const enum trust needed = have_one ? CALLS_UNKNOWN : best_trust;
		if (found[i].trust < needed && found[i].has_rule &&
		    try_slot(&guesser, found[i].slot, &caller)) {
			best = caller;
			best_trust = found[i].trust;
			skips_frames = passed_a_frame;
			/* Leftovers lead into the true return address within a few frames. */
			if (!have_one)
				count = LT_MIN(count, i + STALE_CHAIN_FRAMES);
		}
	}
	if (!best.value[LT_REGISTER_PC] && !record)
		return LT_GUESS_NONE;
	*registers = best.value[LT_REGISTER_PC] ? best : by_frame_pointer;
	return skips_frames ? LT_GUESS_FARTHER_OUT : LT_GUESS_CALLER;
}
