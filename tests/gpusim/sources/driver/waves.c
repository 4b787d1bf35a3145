// Resident waves, kept in the format of the context save area as amd-dbgapi reads it.
//
// An XCC's area is a header, a control stack and the waves' data. The control stack is two ignored
// words, a state word (two on gfx10) and one word a wave. Going down from the end of the data, each
// wave has a gap, LDS (the first wave of a group only), 16 trap temporaries, 16 hardware registers,
// the scalar registers and the vector registers.
#include "driver.h"

#include <stdlib.h>
#include <string.h>

enum {
	HW_PC = 1,
	HW_EXEC = 3,
	HW_STATUS = 5,
	HW_TRAPSTS = 6,
	HW_COUNT = 16,
	TTMP_COUNT = 16
};
enum {
	STATUS_TRAP_ENABLED = 1 << 6,
	STATUS_HALT = 1 << 13,
	STATUS_HANDLER_RAN = 1 << 18
};
enum {
	TRAPSTS_PAGE_FAULT = 1 << 28 | 1 << 8
};
enum {
	TTMP6_STOPPED = 1 << 30,
	TTMP6_ABORT_TRAP = 2 << 25
};
enum {
	LDS_UNIT_BYTES = 512,
	KERNARG_SGPR = 4,
	DEBUG_PROP_TTMPS_ALWAYS_SET = 0x400
};

struct layout {
	bool gfx906, gfx94, gfx10;
	bool sets_ttmps; // whether a new wave is told its dispatch and work-group
	uint32_t lanes, sgprs, vgprs, lds_bytes, gap_bytes, head_words;
};

static uint32_t smaller(uint64_t a, uint64_t b)
{
	return (uint32_t)(a < b ? a : b);
}

uint64_t find_instruction(uint64_t from, uint32_t mask, uint32_t value)
{
	const uint32_t *words = AT(from);
	for (uint32_t i = 0, count = smaller(1024, memory_bytes_from(from) / 4); i < count; i++)
		if ((words[i] & mask) == value)
			return from + sizeof(*words) * i;
	return from;
}

static struct layout layout_of(const struct dispatch *dispatch)
{
	const struct process *process = self.state;
	uint32_t version = process->gpu.gfx_target_version;
	bool gfx10 = version >= 100000;
	const char *vgprs = getenv("GPUSIM_VGPRS");
	uint32_t last_vgpr = vgprs ? smaller((uint32_t)atoi(vgprs) - 1, 255) : 0;
	if (last_vgpr <= dispatch->address_register)
		last_vgpr = dispatch->address_register + 1;
	uint32_t lds_units =
		(dispatch->packet->group_segment_size + LDS_UNIT_BYTES - 1) / LDS_UNIT_BYTES;
	return (struct layout){
		.gfx906 = version == 90006,
		.gfx94 = version / 100 == 904,
		.gfx10 = gfx10,
		.sets_ttmps = process->runtime.ttmp_setup || process->debugger.attached ||
			      (process->gpu.debug_prop & DEBUG_PROP_TTMPS_ALWAYS_SET),
		.lanes = gfx10 ? 32 : 64,
		.sgprs = gfx10 ? 128 : 112,
		.vgprs = (last_vgpr | 7) + 1,
		.lds_bytes = lds_units * LDS_UNIT_BYTES,
		.gap_bytes = gfx10 ? 0 : 64,
		.head_words = gfx10 ? 4 : 3,
	};
}

static uint32_t state_word(const struct layout *layout)
{
	uint32_t lds = layout->lds_bytes / LDS_UNIT_BYTES, vgprs = layout->vgprs;
	if (layout->gfx10)
		return 1U << 31 | 1U << 24 | lds << 10 | (vgprs / 8 - 1);
	return 1U << 31 | lds << 9 | layout->sgprs / 16 << 6 |
	       (layout->gfx906 ? vgprs / 4 - 1 : (vgprs / 4 - 1) << 24 | (vgprs / 8 - 1));
}

static uint32_t wave_word(const struct layout *layout, uint32_t first, uint32_t last)
{
	return layout->gfx10 ? first << 12 | last << 29 : first << 17 | last << 16;
}

static uint32_t wave_bytes(const struct layout *layout)
{
	return layout->gap_bytes +
	       4 * (TTMP_COUNT + HW_COUNT + layout->sgprs + layout->vgprs * layout->lanes);
}

static uint8_t *slice_end(const struct process *process, struct resident *resident, uint32_t xcc)
{
	return resident->image + sizeof(resident->image) / process->gpu.num_xcc * (xcc + 1);
}

struct group {
	uint32_t id[3], wave_count;
	struct wave waves[MAX_GROUP_ITEMS / 32];
};

// Deals the work-items to lanes, x fastest. A group at the grid's edge has fewer of them.
static void fill_group(struct group *group, const uint32_t grid[3], const uint32_t size[3],
		       uint32_t lanes)
{
	uint32_t origin[3], extent[3];
	for (int axis = 0; axis < 3; axis++) {
		origin[axis] = group->id[axis] * size[axis];
		extent[axis] = smaller(size[axis], grid[axis] - origin[axis]);
	}
	uint32_t items = smaller((uint64_t)extent[0] * extent[1] * extent[2], MAX_GROUP_ITEMS);
	group->wave_count = (items + lanes - 1) / lanes;
	memset(group->waves, 0, group->wave_count * sizeof(*group->waves));
	for (uint32_t item = 0; item < items; item++) {
		struct wave *wave = &group->waves[item / lanes];
		uint32_t *id = wave->items[wave->item_count++];
		id[0] = origin[0] + item % extent[0];
		id[1] = origin[1] + item / extent[0] % extent[1];
		id[2] = origin[2] + item / extent[0] / extent[1];
	}
}

// Leaves the wave as ROCr's trap handler would.
static void mark_stopped(const struct layout *layout, const struct wave *wave, uint32_t *hardware)
{
	uint32_t *ttmp = hardware + HW_COUNT;
	hardware[HW_STATUS] |= STATUS_HALT;
	ttmp[6] |= TTMP6_STOPPED;
	if (wave->fate == WAVE_FAULTED)
		hardware[HW_TRAPSTS] = TRAPSTS_PAGE_FAULT;
	else
		ttmp[6] |= TTMP6_ABORT_TRAP;
	const int *r_debug_version = AT(self.state->runtime.r_debug);
	if (r_debug_version && *r_debug_version >= 10)
		hardware[HW_STATUS] |= STATUS_HANDLER_RAN;
	if (layout->gfx94) {
		ttmp[11] |= 1U << 31;
	} else if (!layout->gfx10) { // earlier gfx9 waves are parked on the handler's s_trap
		uint64_t parked =
			find_instruction(self.state->trap_handler, UINT32_MAX, 0xbf920002);
		memcpy(&hardware[HW_PC], &parked, sizeof(parked));
		ttmp[7] = (uint32_t)wave->pc;
		ttmp[11] |= (uint32_t)(wave->pc >> 32 & 0xffff) << 7;
	}
}

static void write_registers(const struct layout *layout, const struct dispatch *dispatch,
			    const struct group *group, uint32_t number, uint32_t *hardware)
{
	const struct wave *wave = &group->waves[number];
	uint32_t *ttmp = hardware + HW_COUNT, *sgprs = hardware - layout->sgprs;
	uint32_t *vgprs = sgprs - layout->vgprs * layout->lanes;
	uint32_t *low = vgprs + dispatch->address_register * layout->lanes;
	for (uint32_t lane = 0; lane < wave->item_count; lane++) {
		for (uint32_t axis = 0; axis < 3; axis++) // v5 to v7, for tests to compare with
			vgprs[(5 + axis) * layout->lanes + lane] = wave->items[lane][axis];
		low[lane] = (uint32_t)wave->addresses[lane];
		low[layout->lanes + lane] = (uint32_t)(wave->addresses[lane] >> 32);
	}
	memcpy(&sgprs[KERNARG_SGPR], &dispatch->packet->kernarg_address, sizeof(uint64_t));
	memcpy(&hardware[HW_PC], &wave->pc, sizeof(wave->pc));
	memcpy(&hardware[HW_EXEC], &wave->exec, sizeof(wave->exec));
	hardware[HW_STATUS] = STATUS_TRAP_ENABLED;
	if (layout->sets_ttmps) {
		memcpy(&ttmp[8], group->id, sizeof(group->id));
		ttmp[11] = number;
		if (layout->gfx94)
			ttmp[11] |= dispatch->slot << 6;
		else
			ttmp[6] = dispatch->slot;
	}
	if (wave->fate != WAVE_RUNNING)
		mark_stopped(layout, wave, hardware);
}

struct placement {
	struct queue *queue;
	const struct dispatch *dispatch;
	struct layout layout;
	uint32_t group_count, wave_count;
};

// Groups are dealt round the XCCs. Returns false when the GPU is full.
static bool place_group(struct placement *placed, const struct group *group)
{
	const struct sim_device_entry *gpu = &self.state->gpu;
	const struct layout *layout = &placed->layout;
	const struct kfd_ioctl_create_queue_args *area = &placed->queue->args;
	struct resident *resident = &placed->queue->resident;
	uint32_t alive = 0;
	for (uint32_t number = 0; number < group->wave_count; number++)
		alive += group->waves[number].fate != WAVE_ENDED;
	if (!alive)
		return true;

	uint32_t xcc = placed->group_count++ % gpu->num_xcc;
	struct control_stack *stack = &resident->xccs[xcc];
	uint32_t bytes = layout->lds_bytes + alive * wave_bytes(layout);
	uint32_t slots =
		smaller(gpu->simd_count * gpu->max_waves_per_simd, MAX_WAVES) / gpu->num_xcc;
	uint32_t room = smaller(area->ctx_save_restore_size - area->ctl_stack_size,
				sizeof(resident->image) / gpu->num_xcc);
	size_t stack_bytes = (stack->word_count + alive) * sizeof(*stack->words);
	if (stack->word_count - layout->head_words + alive > slots ||
	    stack->data_bytes + bytes > room ||
	    sizeof(struct sim_save_area_header) + stack_bytes > area->ctl_stack_size)
		return false;

	uint8_t *top = slice_end(self.state, resident, xcc) - stack->data_bytes;
	memset(top - bytes, 0, bytes);
	stack->data_bytes += bytes;
	top -= layout->lds_bytes;
	for (uint32_t number = 0, done = 0; number < group->wave_count; number++) {
		const struct wave *wave = &group->waves[number];
		if (wave->fate == WAVE_ENDED)
			continue;
		done++;
		stack->words[stack->word_count++] = wave_word(layout, done == 1, done == alive);
		uint32_t *hardware = (uint32_t *)(top - layout->gap_bytes) - TTMP_COUNT - HW_COUNT;
		write_registers(layout, placed->dispatch, group, number, hardware);
		resident->waves[placed->wave_count++] =
			(struct resident_wave){ (uint32_t)((uint8_t *)hardware - resident->image),
						wave->pc, wave->exec };
		top -= wave_bytes(layout);
	}
	return true;
}

// Makes work-groups resident until the GPU is full: from the dispatch's first group to the end of
// the grid, then backwards from the one before it.
void waves_place(struct queue *queue, const struct dispatch *dispatch)
{
	static struct group group; // under the driver's lock
	const hsa_kernel_dispatch_packet_t *packet = dispatch->packet;
	struct placement placed = { queue, dispatch, layout_of(dispatch), 0, 0 };
	for (uint32_t xcc = 0; xcc < self.state->gpu.num_xcc; xcc++) {
		struct control_stack *stack = &queue->resident.xccs[xcc];
		memset(stack->words, 0, placed.layout.head_words * sizeof(*stack->words));
		stack->words[2] = state_word(&placed.layout);
		stack->word_count = placed.layout.head_words;
		stack->data_bytes = 0;
	}
	const uint32_t grid[3] = { packet->grid_size_x, packet->grid_size_y, packet->grid_size_z };
	const uint32_t size[3] = { packet->workgroup_size_x, packet->workgroup_size_y,
				   packet->workgroup_size_z };
	uint64_t groups[3];
	for (int axis = 0; axis < 3; axis++)
		groups[axis] = ((uint64_t)grid[axis] + size[axis] - 1) / size[axis];
	uint64_t total = groups[0] * groups[1] * groups[2], first = dispatch->first_group;
	for (uint64_t turn = 0; turn < total; turn++) {
		uint64_t index = first + turn < total ? first + turn : total - 1 - turn;
		group.id[0] = (uint32_t)(index % groups[0]);
		group.id[1] = (uint32_t)(index / groups[0] % groups[1]);
		group.id[2] = (uint32_t)(index / groups[0] / groups[1]);
		fill_group(&group, grid, size, placed.layout.lanes);
		dispatch->plan_group(dispatch, group.waves, group.wave_count);
		if (!place_group(&placed, &group))
			break;
	}
	__atomic_store_n(&queue->wave_count, placed.wave_count, __ATOMIC_RELEASE);
}

// A released kernel ends only if a debugger has left every wave as it found it.
bool waves_undisturbed(const struct queue *queue)
{
	for (uint32_t i = 0; i < queue->wave_count; i++) {
		const struct resident_wave *wave = &queue->resident.waves[i];
		const uint32_t *hardware = (const void *)&queue->resident.image[wave->registers_at];
		if ((hardware[HW_STATUS] & STATUS_HALT) ||
		    memcmp(&hardware[HW_PC], &wave->pc, sizeof(wave->pc)) ||
		    memcmp(&hardware[HW_EXEC], &wave->exec, sizeof(wave->exec)))
			return false;
	}
	return true;
}

static uint64_t area_of(const struct queue *queue, uint32_t xcc)
{
	return queue->args.ctx_save_restore_address +
	       (uint64_t)xcc * queue->args.ctx_save_restore_size;
}

// The control stack ends exactly where the waves' data begins.
void waves_save(const struct target *target, struct queue *queue)
{
	uint32_t middle = queue->args.ctl_stack_size;
	queue->saved = queue->wave_count != 0;
	for (uint32_t xcc = 0; xcc < target->state->gpu.num_xcc; xcc++) {
		const struct control_stack *stack = &queue->resident.xccs[xcc];
		uint32_t data_bytes = queue->saved ? stack->data_bytes : 0;
		uint32_t stack_bytes = data_bytes ? stack->word_count * 4 : 0;
		struct sim_wave_state header = { middle - stack_bytes, stack_bytes,
						 middle + data_bytes, data_bytes };
		uint64_t area = area_of(queue, xcc);
		target_write(target, area, &header, sizeof(header));
		target_write(target, area + middle - stack_bytes, stack->words, stack_bytes);
		target_write(target, area + middle,
			     slice_end(target->state, &queue->resident, xcc) - data_bytes,
			     data_bytes);
	}
	queue->suspended = true;
}

// Takes the waves back with the debugger's edits, then spoils the area so that a stale read shows.
void waves_restore(const struct target *target, struct queue *queue)
{
	uint32_t xccs = queue->saved ? target->state->gpu.num_xcc : 0;
	uint32_t middle = queue->args.ctl_stack_size;
	for (uint32_t xcc = 0; xcc < xccs; xcc++) {
		uint32_t bytes = queue->resident.xccs[xcc].data_bytes;
		target_read(target, slice_end(target->state, &queue->resident, xcc) - bytes,
			    area_of(queue, xcc) + middle, bytes);
	}
	queue->suspended = false; // before the spoiling: the debugger may be killed at any point
	uint8_t junk[1 << 14];
	memset(junk, 0xee, sizeof(junk));
	for (uint32_t xcc = 0; xcc < xccs; xcc++) {
		uint32_t bytes = queue->resident.xccs[xcc].data_bytes;
		for (uint32_t done = 0; done < bytes; done += sizeof(junk))
			target_write(target, area_of(queue, xcc) + middle + done, junk,
				     smaller(sizeof(junk), bytes - done));
	}
}
