/* AQL queues, which tell what the GPU was given to do when its waves cannot be read. */
#pragma once

#include "capture/gpu/code.h"

/* Offsets in amd_queue_t and hsa_kernel_dispatch_packet_t. The tests check them against ROCr's. */
enum {
	LT_QUEUE_RING = 8,
	LT_QUEUE_SIZE = 24,
	LT_QUEUE_ID = 32,
	LT_QUEUE_WRITE_INDEX = 56,
	LT_QUEUE_READ_INDEX = 128,
	LT_PACKET_INVALID = 1,
	LT_PACKET_DISPATCH = 2,
};

struct lt_aql_packet {
	uint8_t type;
	uint8_t unused[3];
	uint16_t workgroup_size[3];
	uint32_t grid[3];
	uint32_t segment_sizes[2];
	uint64_t descriptor;
	uint64_t arguments;
	uint64_t rest[2];
};

/** Adds a dispatch for the oldest unfinished kernel of the hsa_queue_t at the address, if any. */
void lt_gpu_read_queue(struct lt_device_code *code, uint64_t address, uint32_t gpu_id);
