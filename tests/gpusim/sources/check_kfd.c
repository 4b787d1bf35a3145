// Compiles only if driver/kfd.h agrees with a <linux/kfd_ioctl.h> that has the debug interface.
#include "driver/kfd.h"

#include <stddef.h>

#define SAME(ours, real) _Static_assert((uint64_t)(ours) == (uint64_t)(real), #ours)
#define OP(name) SAME(SIM_DBG_TRAP_##name, KFD_IOC_DBG_TRAP_##name)
#define CODE(name) SAME(SIM_EC_MASK(SIM_EC_##name), KFD_EC_MASK(EC_##name))
#define FIELD(ours, real, name)                                         \
	SAME(offsetof(struct ours, name), offsetof(struct real, name)); \
	SAME(sizeof(((struct ours *)0)->name), sizeof(((struct real *)0)->name))
#define ENDS_WITH(ours, real, name) \
	FIELD(ours, real, name);    \
	SAME(sizeof(struct ours), sizeof(struct real))
#define DEVICE(name) FIELD(sim_device_entry, kfd_dbg_device_info_entry, name)
#define QUEUE(name) FIELD(sim_queue_entry, kfd_queue_snapshot_entry, name)
#define HEADER(name) FIELD(sim_save_area_header, kfd_context_save_area_header, name)
#define ARGUMENT(name) FIELD(sim_debug_args, kfd_ioctl_dbg_trap_args, name)

SAME(SIM_NR_RUNTIME_ENABLE, _IOC_NR(AMDKFD_IOC_RUNTIME_ENABLE));
SAME(SIM_NR_DBG_TRAP, _IOC_NR(AMDKFD_IOC_DBG_TRAP));
SAME(SIM_EC_MASK_QUEUE, KFD_EC_MASK_QUEUE);
SAME(SIM_EC_MASK_DEVICE, KFD_EC_MASK_DEVICE);
SAME(SIM_QUEUE_INVALID_MASK, 1U << KFD_DBG_QUEUE_INVALID_BIT);
SAME(SIM_RUNTIME_ENABLE_MASK, KFD_RUNTIME_ENABLE_MODE_ENABLE_MASK);
SAME(SIM_RUNTIME_TTMP_SAVE_MASK, KFD_RUNTIME_ENABLE_MODE_TTMP_SAVE_MASK);

OP(ENABLE);
OP(DISABLE);
OP(SEND_RUNTIME_EVENT);
OP(SET_EXCEPTIONS_ENABLED);
OP(SET_WAVE_LAUNCH_OVERRIDE);
OP(SET_WAVE_LAUNCH_MODE);
OP(SUSPEND_QUEUES);
OP(RESUME_QUEUES);
OP(SET_FLAGS);
OP(QUERY_DEBUG_EVENT);
OP(QUERY_EXCEPTION_INFO);
OP(GET_QUEUE_SNAPSHOT);
OP(GET_DEVICE_SNAPSHOT);

CODE(QUEUE_WAVE_ABORT);
CODE(QUEUE_WAVE_MEMORY_VIOLATION);
CODE(QUEUE_NEW);
CODE(DEVICE_MEMORY_VIOLATION);
CODE(PROCESS_RUNTIME);

FIELD(sim_runtime_info, kfd_runtime_info, runtime_state);
ENDS_WITH(sim_runtime_info, kfd_runtime_info, ttmp_setup);
FIELD(sim_runtime_enable_args, kfd_ioctl_runtime_enable_args, mode_mask);
ENDS_WITH(sim_runtime_enable_args, kfd_ioctl_runtime_enable_args, capabilities_mask);
FIELD(sim_event_data, kfd_event_data, signal_event_data.last_event_age);
ENDS_WITH(sim_event_data, kfd_event_data, event_id);

DEVICE(lds_base);
DEVICE(scratch_base);
DEVICE(gpuvm_base);
DEVICE(gpu_id);
DEVICE(location_id);
DEVICE(vendor_id);
DEVICE(device_id);
DEVICE(fw_version);
DEVICE(gfx_target_version);
DEVICE(simd_count);
DEVICE(max_waves_per_simd);
DEVICE(array_count);
DEVICE(simd_arrays_per_engine);
DEVICE(num_xcc);
DEVICE(capability);
ENDS_WITH(sim_device_entry, kfd_dbg_device_info_entry, debug_prop);

QUEUE(ring_base_address);
QUEUE(write_pointer_address);
QUEUE(read_pointer_address);
QUEUE(ctx_save_restore_address);
QUEUE(queue_id);
QUEUE(gpu_id);
QUEUE(ring_size);
QUEUE(queue_type);
ENDS_WITH(sim_queue_entry, kfd_queue_snapshot_entry, ctx_save_restore_area_size);

HEADER(wave_state.control_stack_size);
HEADER(wave_state.wave_state_offset);
HEADER(wave_state.wave_state_size);
HEADER(err_payload_addr);
ENDS_WITH(sim_save_area_header, kfd_context_save_area_header, err_event_id);

ARGUMENT(enable.rinfo_ptr);
ARGUMENT(enable.rinfo_size);
ARGUMENT(enable.dbg_fd);
ARGUMENT(send_runtime_event.queue_id);
ARGUMENT(set_exceptions_enabled.exception_mask);
ARGUMENT(launch_override.enable_mask);
ARGUMENT(launch_override.support_request_mask);
ARGUMENT(suspend_queues.queue_array_ptr);
ARGUMENT(suspend_queues.num_queues);
ARGUMENT(resume_queues.queue_array_ptr);
ARGUMENT(resume_queues.num_queues);
ARGUMENT(query_debug_event.gpu_id);
ARGUMENT(query_debug_event.queue_id);
ARGUMENT(query_exception_info.info_size);
ARGUMENT(query_exception_info.exception_code);
ARGUMENT(query_exception_info.clear_exception);
ARGUMENT(queue_snapshot.snapshot_buf_ptr);
ARGUMENT(queue_snapshot.num_queues);
ARGUMENT(queue_snapshot.entry_size);
ARGUMENT(device_snapshot.snapshot_buf_ptr);
ARGUMENT(device_snapshot.num_devices);
ARGUMENT(device_snapshot.entry_size);
ENDS_WITH(sim_debug_args, kfd_ioctl_dbg_trap_args, op);
