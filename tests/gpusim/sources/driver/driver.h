// A stand-in for the amdkfd and amdgpu kernel drivers and one GPU, preloaded into both the job and
// its debugger. Functions that answer an ioctl return its result or a negated errno.
#ifndef GPUSIM_DRIVER_H
#define GPUSIM_DRIVER_H

#include "kfd.h"

#include <dlfcn.h>
#include <hsa/hsa.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define AT(address) ((void *)(uintptr_t)(address))
#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

enum {
	GPU_ID = 4660,
	PAGE_BYTES = 4096,
	MAX_EVENTS = 4096,
	MAX_QUEUES = 32,
	MAX_XCCS = 8,
	MAX_WAVES = 65536,
	MAX_LANES = 64,
	MAX_GROUP_ITEMS = 1024,
};

struct event {
	bool used, auto_reset, set;
	uint32_t type, waiters;
	uint64_t age; // from 1; grows each time the event is set
};

// A queue's waves in the format of the save area. Each XCC fills its slice of `image` downwards.
struct resident {
	struct resident_wave {
		uint32_t registers_at; // offset of its hardware registers in `image`
		uint64_t pc, exec;     // as they must be for the wave to go on
	} waves[MAX_WAVES];
	struct control_stack {
		uint32_t word_count, data_bytes, words[MAX_WAVES + 4];
	} xccs[MAX_XCCS];
	uint8_t image[256 << 20];
};

struct queue {
	bool used, suspended, saved;
	uint32_t wave_count; // set last, so that a half-made dispatch is never saved
	uint64_t exceptions;
	const volatile uint32_t *release_flag; // what a stuck kernel waits for
	struct kfd_ioctl_create_queue_args args;
	struct resident resident;
};

// What the kernel would keep for one process. It lies in a sparse memfd that a debugger maps too.
struct process {
	uint32_t pid;
	uint32_t lock_holder; // a thread id, or 0
	uint32_t wakeups;
	uint64_t trap_handler;
	struct sim_device_entry gpu;
	struct sim_runtime_info runtime;
	struct kfd_hsa_memory_exception_data fault;
	struct {
		bool attached, runtime_acknowledged;
		int pid, notifier_fd;
		uint64_t wanted, process_exceptions, device_exceptions;
	} debugger;
	struct event events[MAX_EVENTS];
	struct queue queues[MAX_QUEUES];
};

// The process that a call acts on: the caller, or the one that it debugs.
struct target {
	struct process *state;
	int memory_fd; // its /proc/PID/mem, or -1 for the caller
};

// process.c
extern struct target self;
int sparse_file(const char *name, uint64_t bytes);
void process_start(void);
struct process *process_find(uint32_t pid);
bool target_read(const struct target *target, void *to, uint64_t from, size_t bytes);
bool target_write(const struct target *target, uint64_t to, const void *from, size_t bytes);
int task_number(uint32_t tid, const char *field);
char task_state(uint32_t tid); // 0 once it is gone

// lock.c
extern __thread sigset_t caller_signals;
uint64_t now_ns(void);
bool driver_lock(const struct target *target);
void driver_unlock(const struct target *target);
void wake_sleepers(struct process *process);
void sleep_unlocked(uint64_t deadline_ns);

// topology.c
extern const struct kfd_process_device_apertures apertures;
const char *topology_redirect(const char *path, char *buffer, size_t buffer_bytes);
struct sim_device_entry topology_device(void);
int render_ioctl(unsigned number, void *args);

// memory.c
void memory_start(int render_fd);
int memory_allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *args);
int memory_free(const struct kfd_ioctl_free_memory_of_gpu_args *args);
int memory_map(struct kfd_ioctl_map_memory_to_gpu_args *args);
void *memory_at(uint64_t gpu_address); // NULL where the GPU would fault
uint64_t memory_start_of(uint64_t gpu_address);
uint64_t memory_bytes_from(uint64_t gpu_address);

// events.c
int event_create(struct kfd_ioctl_create_event_args *args);
int event_wait(struct kfd_ioctl_wait_events_args *args);
void event_set(struct process *process, uint32_t id);
void event_set_all(struct process *process, uint32_t type);
void exception_raise(enum sim_exception code, struct queue *queue);
void exception_to_runtime(const struct target *target, uint64_t mask, struct queue *queue);

// queues.c
int queue_create(struct kfd_ioctl_create_queue_args *args);
void queue_trap(struct queue *queue);

// kernels.c
void kernel_run(struct queue *queue, const hsa_kernel_dispatch_packet_t *packet, uint32_t slot);

// waves.c
enum wave_fate {
	WAVE_ENDED,
	WAVE_RUNNING,
	WAVE_FAULTED,
	WAVE_TRAPPED
};

struct wave {
	uint32_t item_count, items[MAX_LANES][3]; // global ids, by lane
	// What a kernel fills in:
	enum wave_fate fate;
	uint64_t pc, exec, addresses[MAX_LANES];
};

struct dispatch {
	const hsa_kernel_dispatch_packet_t *packet;
	uint32_t slot;	// of the packet in its ring
	uint64_t entry; // the kernel's first instruction
	const void *arguments;
	uint64_t first_group;	   // the work-group that must be resident
	uint32_t address_register; // the first of the pair that gets wave.addresses
	void (*plan_group)(const struct dispatch *dispatch, struct wave *waves, uint32_t count);
};

uint64_t find_instruction(uint64_t from, uint32_t mask, uint32_t value);
void waves_place(struct queue *queue, const struct dispatch *dispatch);
bool waves_undisturbed(const struct queue *queue);
void waves_save(const struct target *target, struct queue *queue);
void waves_restore(const struct target *target, struct queue *queue);

// debug.c
int debug_ioctl(struct sim_debug_args *args);
int debug_runtime_enable(struct sim_runtime_enable_args *args);
void debug_reap(const struct target *target);

// ioctls.c
int compute_ioctl(unsigned number, void *args);

#endif
