// What the GPU is. The sysfs tree comes from topology.sh, and the render node agrees with it.
#include "driver.h"

#include <errno.h>
#include <libdrm/amdgpu_drm.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOPOLOGY "/sys/devices/virtual/kfd/kfd/topology"

const struct kfd_process_device_apertures apertures = {
	.lds_base = 1ULL << 48,
	.lds_limit = (1ULL << 48) + UINT32_MAX,
	.scratch_base = 2ULL << 48,
	.scratch_limit = (2ULL << 48) + UINT32_MAX,
	.gpuvm_base = 0x10000,
	.gpuvm_limit = (1ULL << 47) - 1,
	.gpu_id = GPU_ID,
};

const char *topology_redirect(const char *path, char *buffer, size_t buffer_bytes)
{
	static const char *const names[] = { TOPOLOGY, "/sys/class/kfd/kfd/topology" };
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		size_t length = strlen(names[i]);
		const char *folder =
			strncmp(path, names[i], length) ? NULL : getenv("GPUSIM_TOPOLOGY");
		if (folder) {
			snprintf(buffer, buffer_bytes, "%s%s", folder, path + length);
			return buffer;
		}
	}
	return path;
}

static uint32_t property(const char *name)
{
	FILE *file = fopen(TOPOLOGY "/nodes/1/properties", "re");
	char key[64];
	unsigned long long value;
	while (file && fscanf(file, "%63s %llu", key, &value) == 2) {
		if (!strcmp(key, name)) {
			fclose(file);
			return (uint32_t)value;
		}
	}
	fprintf(stderr, "gpusim: no %s in the topology; run this through tests/gpusim/run\n", name);
	abort();
}

struct sim_device_entry topology_device(void)
{
	uint32_t xccs = property("num_xcc");
	return (struct sim_device_entry){
		.lds_base = apertures.lds_base,
		.lds_limit = apertures.lds_limit,
		.scratch_base = apertures.scratch_base,
		.scratch_limit = apertures.scratch_limit,
		.gpuvm_base = apertures.gpuvm_base,
		.gpuvm_limit = apertures.gpuvm_limit,
		.gpu_id = GPU_ID,
		.location_id = property("location_id"),
		.vendor_id = property("vendor_id"),
		.device_id = property("device_id"),
		.fw_version = property("fw_version"),
		.gfx_target_version = property("gfx_target_version"),
		.simd_count = property("simd_count"),
		.max_waves_per_simd = property("max_waves_per_simd"),
		.array_count = property("array_count") / xccs,
		.simd_arrays_per_engine = 1,
		.num_xcc = xccs,
		.capability = property("capability"),
		.debug_prop = property("debug_prop"),
	};
}

static int render_version(struct drm_version *version)
{
	static const char name[] = "amdgpu";
	version->version_major = 3;
	version->version_minor = 54;
	version->version_patchlevel = 0;
	if (version->name) { // the first call asks only for the lengths
		memcpy(version->name, name, sizeof(name) - 1);
		*version->date = *version->desc = '0';
	}
	version->name_len = sizeof(name) - 1;
	version->date_len = version->desc_len = 1;
	return 0;
}

static int render_info(const struct drm_amdgpu_info *query)
{
	const struct sim_device_entry *gpu = &self.state->gpu;
	struct drm_amdgpu_info_device device = {
		.device_id = gpu->device_id,
		.family = gpu->gfx_target_version >= 100000 ? AMDGPU_FAMILY_NV : AMDGPU_FAMILY_AI,
		.gpu_counter_freq = 100000,
		.virtual_address_offset = 0x200000,
		.virtual_address_max = 1ULL << 47,
		.virtual_address_alignment = PAGE_BYTES,
	};
	void *answer = memset(AT(query->return_pointer), 0, query->return_size);
	if (query->query == AMDGPU_INFO_ACCEL_WORKING)
		*(uint32_t *)answer = 1;
	if (query->query == AMDGPU_INFO_DEV_INFO)
		memcpy(answer, &device,
		       query->return_size < sizeof(device) ? query->return_size : sizeof(device));
	return 0;
}

int render_ioctl(unsigned number, void *args)
{
	switch (number) {
	case _IOC_NR(DRM_IOCTL_VERSION):
		return render_version(args);
	case _IOC_NR(DRM_IOCTL_GET_CLIENT):
		((struct drm_client *)args)->auth = 0;
		return 0;
	case _IOC_NR(DRM_IOCTL_AMDGPU_INFO):
		return render_info(args);
	default:
		return -EINVAL;
	}
}
