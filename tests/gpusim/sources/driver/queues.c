// AQL queues and their packet processor: a thread that polls the write indexes.
#include "driver.h"

#include <errno.h>
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

// libhsakmt 5.2 adds the low 32 bits of this offset to its mapping, so they must be small.
#define DOORBELL_OFFSET (1ULL << 32)

enum {
	POLL_US = 500,
	POLLS_PER_REAP = 32,
	NS_PER_GPU_TICK = 10
};

static void complete(hsa_signal_t handle, uint64_t start_ns)
{
	amd_signal_t *signal = AT(handle.handle);
	if (!signal)
		return;
	// The waiter may free the signal as soon as its value drops.
	uint32_t event_id = signal->event_id;
	bool interrupts = signal->event_mailbox_ptr;
	signal->start_ts = start_ns / NS_PER_GPU_TICK;
	signal->end_ts = now_ns() / NS_PER_GPU_TICK;
	__atomic_fetch_sub(&signal->value, 1, __ATOMIC_ACQ_REL);
	if (interrupts)
		event_set(self.state, event_id);
}

static bool barrier_is_open(const hsa_barrier_and_packet_t *barrier)
{
	for (size_t i = 0; i < sizeof(barrier->dep_signal) / sizeof(*barrier->dep_signal); i++) {
		const amd_signal_t *signal = AT(barrier->dep_signal[i].handle);
		if (signal && __atomic_load_n(&signal->value, __ATOMIC_ACQUIRE))
			return false;
	}
	return true;
}

// Returns whether a packet was retired.
static bool process_packet(struct queue *queue)
{
	uint64_t *read_index = AT(queue->args.read_pointer_address), start_ns = now_ns();
	const uint64_t *write_index = AT(queue->args.write_pointer_address);
	if (*read_index >= __atomic_load_n(write_index, __ATOMIC_ACQUIRE))
		return false;
	hsa_kernel_dispatch_packet_t *ring = AT(queue->args.ring_base_address);
	uint32_t slot = (uint32_t)(*read_index % (queue->args.ring_size / sizeof(*ring)));
	hsa_kernel_dispatch_packet_t *packet = &ring[slot];
	uint8_t type = (uint8_t)__atomic_load_n(&packet->header, __ATOMIC_ACQUIRE);
	if (type == HSA_PACKET_TYPE_INVALID)
		return false;
	if (type == HSA_PACKET_TYPE_BARRIER_AND && !barrier_is_open((const void *)packet))
		return false;
	if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH && !queue->wave_count) {
		kernel_run(queue, packet, slot);
	} else if (queue->release_flag && *queue->release_flag && waves_undisturbed(queue)) {
		queue->wave_count = 0;
		queue->release_flag = NULL;
	}
	if (queue->wave_count) // amd-dbgapi requires the read index to stay on their dispatch
		return false;
	hsa_signal_t completion = packet->completion_signal;
	__atomic_store_n(&packet->header, HSA_PACKET_TYPE_INVALID, __ATOMIC_RELEASE);
	__atomic_store_n(read_index, *read_index + 1, __ATOMIC_RELEASE);
	complete(completion, start_ns);
	return true;
}

static void *packet_processor(void *unused)
{
	for (uint32_t polls = 0;; polls++) {
		driver_lock(&self);
		if (polls % POLLS_PER_REAP == 0)
			debug_reap(&self);
		for (uint32_t id = 0; id < MAX_QUEUES; id++) {
			struct queue *queue = &self.state->queues[id];
			while (queue->used && !queue->suspended && queue->args.queue_percentage &&
			       process_packet(queue))
				continue;
		}
		driver_unlock(&self);
		usleep(POLL_US);
	}
	return unused;
}

// The thread inherits the blocked signals of the ioctl that starts it.
static void start_processor(void)
{
	static uint32_t started_in;
	pthread_t thread;
	if (started_in != self.state->pid &&
	    !pthread_create(&thread, NULL, packet_processor, NULL)) {
		pthread_setname_np(thread, "gpusim");
		started_in = self.state->pid;
	}
}

// Copy engines are refused, so the runtime copies with shaders.
int queue_create(struct kfd_ioctl_create_queue_args *args)
{
	uint32_t id = 0;
	while (id < MAX_QUEUES && self.state->queues[id].used)
		id++;
	if (id == MAX_QUEUES || args->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL)
		return -ENOMEM;
	args->queue_id = id;
	args->doorbell_offset = DOORBELL_OFFSET + sizeof(uint64_t) * id;
	struct queue *queue = &self.state->queues[id];
	memset(queue, 0, offsetof(struct queue, resident));
	memcpy(&queue->args, args,
	       offsetof(__typeof__(*args), ctl_stack_size) + sizeof(args->ctl_stack_size));
	if (self.state->debugger.attached)
		queue->exceptions = SIM_EC_MASK(SIM_EC_QUEUE_NEW);
	__atomic_store_n(&queue->used, true, __ATOMIC_RELEASE);
	start_processor();
	return 0;
}

// A runtime without the debug interface (ROCr 5.2) has its trap handler signal the queue itself.
void queue_trap(struct queue *queue)
{
	if (self.state->runtime.runtime_state) {
		exception_raise(SIM_EC_QUEUE_WAVE_ABORT, queue);
		return;
	}
	const amd_queue_t *descriptor =
		AT(queue->args.read_pointer_address - offsetof(amd_queue_t, read_dispatch_id));
	amd_signal_t *inactive = AT(descriptor->queue_inactive_signal.handle);
	__atomic_store_n(&inactive->value, 0x80000000, __ATOMIC_RELEASE);
	event_set(self.state, inactive->event_id);
}
