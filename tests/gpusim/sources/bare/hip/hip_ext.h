// See hip_runtime.h. This function has had C linkage since HIP 6.1.
extern "C" hipError_t hipExtModuleLaunchKernel(hipFunction_t, unsigned, unsigned, unsigned,
					       unsigned, unsigned, unsigned, size_t, hipStream_t,
					       void **, void **, hipEvent_t, hipEvent_t, unsigned);
