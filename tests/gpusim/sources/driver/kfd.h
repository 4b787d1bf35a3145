// The driver's interface: the system's header, and the debug interface that Linux 6.5 added to it.
// ../check_kfd.c compares these declarations with the real ones.
#ifndef GPUSIM_KFD_H
#define GPUSIM_KFD_H

#include <linux/kfd_ioctl.h>
#include <stdint.h>

enum {
	SIM_NR_RUNTIME_ENABLE = 0x25,
	SIM_NR_DBG_TRAP = 0x26
};

enum sim_debug_op {
	SIM_DBG_TRAP_ENABLE = 0,
	SIM_DBG_TRAP_DISABLE = 1,
	SIM_DBG_TRAP_SEND_RUNTIME_EVENT = 2,
	SIM_DBG_TRAP_SET_EXCEPTIONS_ENABLED = 3,
	SIM_DBG_TRAP_SET_WAVE_LAUNCH_OVERRIDE = 4,
	SIM_DBG_TRAP_SET_WAVE_LAUNCH_MODE = 5,
	SIM_DBG_TRAP_SUSPEND_QUEUES = 6,
	SIM_DBG_TRAP_RESUME_QUEUES = 7,
	SIM_DBG_TRAP_SET_FLAGS = 10,
	SIM_DBG_TRAP_QUERY_DEBUG_EVENT = 11,
	SIM_DBG_TRAP_QUERY_EXCEPTION_INFO = 12,
	SIM_DBG_TRAP_GET_QUEUE_SNAPSHOT = 13,
	SIM_DBG_TRAP_GET_DEVICE_SNAPSHOT = 14,
};

enum sim_exception {
	SIM_EC_QUEUE_WAVE_ABORT = 1,
	SIM_EC_QUEUE_WAVE_MEMORY_VIOLATION = 5,
	SIM_EC_QUEUE_NEW = 31,
	SIM_EC_DEVICE_MEMORY_VIOLATION = 33,
	SIM_EC_PROCESS_RUNTIME = 48,
};

#define SIM_EC_MASK(code) (1ULL << ((code)-1))
#define SIM_EC_MASK_QUEUE 0x607f803fULL
#define SIM_EC_MASK_DEVICE 0xf80000000ULL
#define SIM_QUEUE_INVALID_MASK (1U << 31)
#define SIM_RUNTIME_ENABLE_MASK 1U
#define SIM_RUNTIME_TTMP_SAVE_MASK 2U

struct sim_runtime_info {
	uint64_t r_debug;
	uint32_t runtime_state, ttmp_setup;
};

struct sim_runtime_enable_args {
	uint64_t r_debug;
	uint32_t mode_mask, capabilities_mask;
};

struct sim_event_data {
	union {
		struct kfd_hsa_memory_exception_data memory_exception_data;
		struct kfd_hsa_hw_exception_data hw_exception_data;
		struct {
			uint64_t last_event_age;
		} signal_event_data;
	};
	uint64_t kfd_event_data_ext;
	uint32_t event_id, pad;
};

struct sim_device_entry {
	uint64_t exception_status;
	uint64_t lds_base, lds_limit, scratch_base, scratch_limit, gpuvm_base, gpuvm_limit;
	uint32_t gpu_id, location_id, vendor_id, device_id, revision_id;
	uint32_t subsystem_vendor_id, subsystem_device_id, fw_version, gfx_target_version;
	uint32_t simd_count, max_waves_per_simd, array_count, simd_arrays_per_engine, num_xcc;
	uint32_t capability, debug_prop;
};

struct sim_queue_entry {
	uint64_t exception_status, ring_base_address, write_pointer_address, read_pointer_address;
	uint64_t ctx_save_restore_address;
	uint32_t queue_id, gpu_id, ring_size, queue_type, ctx_save_restore_area_size, reserved;
};

struct sim_save_area_header {
	struct sim_wave_state {
		uint32_t control_stack_offset, control_stack_size;
		uint32_t wave_state_offset, wave_state_size;
	} wave_state;
	uint32_t debug_offset, debug_size;
	uint64_t err_payload_addr;
	uint32_t err_event_id, reserved1;
};

struct sim_debug_args {
	uint32_t pid, op;
	union {
		struct {
			uint64_t exception_mask, rinfo_ptr;
			uint32_t rinfo_size, dbg_fd;
		} enable;
		struct {
			uint64_t exception_mask;
			uint32_t gpu_id, queue_id;
		} send_runtime_event, query_debug_event;
		struct {
			uint64_t exception_mask;
		} set_exceptions_enabled;
		struct {
			uint32_t override_mode, enable_mask, support_request_mask;
		} launch_override;
		struct {
			uint64_t exception_mask, queue_array_ptr;
			uint32_t num_queues;
		} suspend_queues;
		struct {
			uint64_t queue_array_ptr;
			uint32_t num_queues;
		} resume_queues;
		struct {
			uint64_t info_ptr;
			uint32_t info_size, source_id, exception_code, clear_exception;
		} query_exception_info;
		struct {
			uint64_t exception_mask, snapshot_buf_ptr;
			uint32_t num_queues, entry_size;
		} queue_snapshot;
		struct {
			uint64_t exception_mask, snapshot_buf_ptr;
			uint32_t num_devices, entry_size;
		} device_snapshot;
	};
};

#endif
