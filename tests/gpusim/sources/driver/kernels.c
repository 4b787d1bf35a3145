// What kernels do. No GPU instruction is executed: the kernels of ../stencil.hip are known by name
// and acted out here, with pcs taken from their real code. Any other kernel does nothing.
#include "driver.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

// Encodings that gfx9 and gfx10 share, as the mask and value of an instruction's first word.
#define GLOBAL_LOAD 0xfde0c000, 0xdc408000
#define GLOBAL_LOAD_GFX10 0xfde0c000, 0xdc208000
#define GLOBAL_STORE_DWORD 0xfdfcc000, 0xdc708000
#define S_SLEEP 0xffff0000, 0xbf8e0000
#define S_BARRIER 0xffffffff, 0xbf8a0000
#define S_TRAP_2 0xffffffff, 0xbf920002

enum {
	DESCRIPTOR_ENTRY_OFFSET = 16
};

static const char *symbol_at(uint64_t base, uint64_t address)
{
	const Elf64_Ehdr *header = AT(base);
	const Elf64_Phdr *segments = AT(base + header->e_phoff);
	uint64_t tables[DT_NUM] = { 0 };
	for (int i = 0; i < header->e_phnum; i++) {
		if (segments[i].p_type != PT_DYNAMIC)
			continue;
		for (const Elf64_Dyn *entry = AT(base + segments[i].p_vaddr); entry->d_tag; entry++)
			if (entry->d_tag < DT_NUM)
				tables[entry->d_tag] = base + entry->d_un.d_ptr;
	}
	const Elf64_Sym *symbols = AT(tables[DT_SYMTAB]);
	const uint32_t *hash = AT(tables[DT_HASH]);
	for (uint32_t i = 0; hash && symbols && i < hash[1]; i++)
		if (base + symbols[i].st_value == address)
			return AT(tables[DT_STRTAB] + symbols[i].st_name);
	return NULL;
}

// The loader copies the ELF header and .dynsym to the GPU along with the code.
static const char *kernel_name(uint64_t descriptor)
{
	uint64_t start = memory_start_of(descriptor);
	for (uint64_t base = descriptor / PAGE_BYTES * PAGE_BYTES; base >= start;
	     base -= PAGE_BYTES)
		if (!memcmp(AT(base), ELFMAG, SELFMAG))
			return symbol_at(base, descriptor);
	return NULL;
}

// ROCr's fill, aligned copy and misaligned copy shaders have no symbols, and code objects are
// loaded with them. They are told apart by where their arguments hold the grid's size.
static void run_builtin_shader(const hsa_kernel_dispatch_packet_t *packet)
{
	const uint64_t *addresses = memory_at((uintptr_t)packet->kernarg_address);
	const uint32_t *words = (const uint32_t *)addresses;
	if (words[7] == packet->grid_size_x) {
		uint32_t *filled = memory_at(addresses[0]);
		for (uint64_t i = 0; i < (addresses[2] - addresses[0]) / sizeof(*filled); i++)
			filled[i] = words[6];
		return;
	}
	uint64_t source_end = addresses[words[12] == packet->grid_size_x ? 4 : 8];
	memmove(memory_at(addresses[1]), memory_at(addresses[0]), source_end - addresses[0]);
}

static uint64_t lanes_below(uint32_t count)
{
	return count == MAX_LANES ? UINT64_MAX : (1ULL << count) - 1;
}

struct smooth_arguments {
	uint64_t in, out;
	uint32_t count;
};

// Waves that store past the mapped part of `out` have faulted; the others are still loading.
static void plan_smooth(const struct dispatch *dispatch, struct wave *waves, uint32_t count)
{
	const struct smooth_arguments *arguments = dispatch->arguments;
	uint64_t mapped_cells = memory_bytes_from(arguments->out) / sizeof(float);
	uint64_t load = self.state->gpu.gfx_target_version >= 100000
				? find_instruction(dispatch->entry, GLOBAL_LOAD_GFX10)
				: find_instruction(dispatch->entry, GLOBAL_LOAD);
	for (struct wave *wave = waves; wave < waves + count; wave++) {
		for (uint32_t lane = 0; lane < wave->item_count; lane++) {
			uint32_t cell = wave->items[lane][0];
			if (cell >= arguments->count)
				break;
			wave->exec |= 1ULL << lane;
			wave->addresses[lane] = arguments->out + cell * sizeof(float);
			wave->fate = cell < mapped_cells ? WAVE_RUNNING : WAVE_FAULTED;
		}
		wave->pc = wave->fate == WAVE_FAULTED
				   ? find_instruction(dispatch->entry, GLOBAL_STORE_DWORD)
				   : load;
	}
}

static void run_smooth(struct queue *queue, struct dispatch *dispatch)
{
	const struct smooth_arguments *arguments = dispatch->arguments;
	uint32_t grid = dispatch->packet->grid_size_x;
	uint32_t cells = arguments->count < grid ? arguments->count : grid;
	uint64_t mapped_cells = memory_bytes_from(arguments->out) / sizeof(float);
	if (cells <= mapped_cells) {
		const float *in = memory_at(arguments->in);
		float *out = memory_at(arguments->out);
		for (uint32_t i = 0; i < cells; i++)
			out[i] = (in[i] + in[i + 1] + in[i + 2]) / 3;
		return;
	}
	// The store's second word names the registers that hold its address.
	const uint32_t *store = AT(find_instruction(dispatch->entry, GLOBAL_STORE_DWORD));
	dispatch->address_register = store[1] & 0xff;
	dispatch->first_group = mapped_cells / dispatch->packet->workgroup_size_x;
	dispatch->plan_group = plan_smooth;
	waves_place(queue, dispatch);
	if (getenv("GPUSIM_RESET")) {
		event_set_all(self.state, KFD_IOC_EVENT_HW_EXCEPTION);
		return;
	}
	self.state->fault = (struct kfd_hsa_memory_exception_data){
		.failure.NotPresent = 1,
		.va = (arguments->out + mapped_cells * sizeof(float)) / PAGE_BYTES * PAGE_BYTES,
		.gpu_id = GPU_ID,
	};
	exception_raise(SIM_EC_QUEUE_WAVE_MEMORY_VIOLATION, queue);
	exception_raise(SIM_EC_DEVICE_MEMORY_VIOLATION, NULL);
}

struct wait_arguments {
	uint64_t flags; // "started", then "released"
	uint32_t stride;
};

// Work-items whose x + y + z is a multiple of the stride spin. A wave with none of them waits at
// the barrier, and a work-group with none has ended.
static void plan_wait(const struct dispatch *dispatch, struct wave *waves, uint32_t count)
{
	const struct wait_arguments *arguments = dispatch->arguments;
	bool any = false;
	for (struct wave *wave = waves; wave < waves + count; wave++) {
		for (uint32_t lane = 0; lane < wave->item_count; lane++) {
			const uint32_t *id = wave->items[lane];
			if ((id[0] + id[1] + id[2]) % arguments->stride == 0)
				wave->exec |= 1ULL << lane;
		}
		any |= wave->exec != 0;
	}
	for (struct wave *wave = waves; any && wave < waves + count; wave++) {
		wave->fate = WAVE_RUNNING;
		if (wave->exec) {
			wave->pc = find_instruction(dispatch->entry, S_SLEEP);
		} else {
			wave->pc = find_instruction(dispatch->entry, S_BARRIER);
			wave->exec = lanes_below(wave->item_count);
		}
	}
}

static void run_wait(struct queue *queue, struct dispatch *dispatch)
{
	const struct wait_arguments *arguments = dispatch->arguments;
	uint32_t *flags = memory_at(arguments->flags);
	queue->release_flag = &flags[1];
	dispatch->plan_group = plan_wait;
	waves_place(queue, dispatch);
	__atomic_store_n(&flags[0], 1, __ATOMIC_RELEASE);
}

struct check_arguments {
	uint64_t cells;
	uint32_t count;
};

// Lanes with a negative cell trap. After s_trap the pc is on the next instruction.
static void plan_check(const struct dispatch *dispatch, struct wave *waves, uint32_t count)
{
	const struct check_arguments *arguments = dispatch->arguments;
	const float *cells = memory_at(arguments->cells);
	for (struct wave *wave = waves; wave < waves + count; wave++) {
		for (uint32_t lane = 0; lane < wave->item_count; lane++) {
			uint32_t cell = wave->items[lane][0];
			if (cell < arguments->count && cells[cell] < 0)
				wave->exec |= 1ULL << lane;
		}
		wave->fate = wave->exec ? WAVE_TRAPPED : WAVE_ENDED;
		wave->pc = find_instruction(dispatch->entry, S_TRAP_2) + sizeof(uint32_t);
	}
}

static void run_check(struct queue *queue, struct dispatch *dispatch)
{
	dispatch->plan_group = plan_check;
	waves_place(queue, dispatch);
	if (queue->wave_count)
		queue_trap(queue);
}

void kernel_run(struct queue *queue, const hsa_kernel_dispatch_packet_t *packet, uint32_t slot)
{
	const char *name = kernel_name(packet->kernel_object);
	if (!name) {
		run_builtin_shader(packet);
		return;
	}
	const uint64_t *entry_offset = AT(packet->kernel_object + DESCRIPTOR_ENTRY_OFFSET);
	struct dispatch dispatch = {
		.packet = packet,
		.slot = slot,
		.entry = packet->kernel_object + *entry_offset,
		.arguments = memory_at((uintptr_t)packet->kernarg_address),
	};
	if (strstr(name, "smooth"))
		run_smooth(queue, &dispatch);
	else if (strstr(name, "wait_for_halo"))
		run_wait(queue, &dispatch);
	else if (strstr(name, "check_cells"))
		run_check(queue, &dispatch);
}
