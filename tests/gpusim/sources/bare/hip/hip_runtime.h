// As much of HIP's header as stencil.hip needs, so that a plain clang builds it with neither HIP's
// headers nor the device libraries.
#ifndef GPUSIM_HIP_RUNTIME_H
#define GPUSIM_HIP_RUNTIME_H

#include <stddef.h>

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))

struct dim3 {
	unsigned x, y, z;
	constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z)
	{
	}
};

#define BUILTIN_DIM3(name)                                                 \
	dim3(__builtin_amdgcn_##name##_x(), __builtin_amdgcn_##name##_y(), \
	     __builtin_amdgcn_##name##_z())
#define threadIdx BUILTIN_DIM3(workitem_id)
#define blockIdx BUILTIN_DIM3(workgroup_id)
#define blockDim BUILTIN_DIM3(workgroup_size)

enum hipError_t : int {
	hipSuccess
};
enum hipMemcpyKind {
	hipMemcpyHostToDevice = 1,
	hipMemcpyDeviceToHost = 2
};
typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;
typedef struct ihipModule_t *hipModule_t;
typedef struct ihipModuleSymbol_t *hipFunction_t;

extern "C" {
const char *hipGetErrorName(hipError_t);
hipError_t hipGetLastError();
hipError_t hipDeviceSynchronize();
hipError_t hipStreamCreate(hipStream_t *);
hipError_t hipMalloc(void **, size_t);
hipError_t hipHostMalloc(void **, size_t, unsigned);
hipError_t hipFree(void *);
hipError_t hipMemcpy(void *, const void *, size_t, hipMemcpyKind);
hipError_t hipModuleLoadData(hipModule_t *, const void *);
hipError_t hipModuleGetFunction(hipFunction_t *, hipModule_t, const char *);
hipError_t hipLaunchKernel(const void *, dim3, dim3, void **, size_t, hipStream_t);
hipError_t __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = nullptr);
}

#endif
