/* HIP's error codes, which keep their numbers from release to release. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define LT_HIP_ERROR_PREFIX "hipError"

enum lt_hip_severity {
	LT_HIP_HANDLED, /* programs often go on, so it is only remembered */
	LT_HIP_ROUTINE, /* an answer more than an error */
	LT_HIP_FATAL,	/* the device cannot be used any more */
};

/* The names are arrays, so that loading the library has nothing to relocate. Old ones come second.
 */
static const struct lt_hip_code {
	uint16_t code;
	char name[30];
	enum lt_hip_severity severity;
} lt_hip_codes[] = {
	{ 1, "InvalidValue" },
	{ 2, "OutOfMemory" },
	{ 2, "MemoryAllocation" },
	{ 3, "NotInitialized" },
	{ 3, "InitializationError" },
	{ 4, "Deinitialized", LT_HIP_ROUTINE },
	{ 5, "ProfilerDisabled" },
	{ 6, "ProfilerNotInitialized" },
	{ 7, "ProfilerAlreadyStarted" },
	{ 8, "ProfilerAlreadyStopped" },
	{ 9, "InvalidConfiguration" },
	{ 12, "InvalidPitchValue" },
	{ 13, "InvalidSymbol" },
	{ 17, "InvalidDevicePointer" },
	{ 21, "InvalidMemcpyDirection" },
	{ 35, "InsufficientDriver" },
	{ 52, "MissingConfiguration" },
	{ 53, "PriorLaunchFailure" },
	{ 98, "InvalidDeviceFunction" },
	{ 100, "NoDevice" },
	{ 101, "InvalidDevice" },
	{ 200, "InvalidImage" },
	{ 201, "InvalidContext" },
	{ 202, "ContextAlreadyCurrent" },
	{ 205, "MapFailed" },
	{ 205, "MapBufferObjectFailed" },
	{ 206, "UnmapFailed" },
	{ 207, "ArrayIsMapped" },
	{ 208, "AlreadyMapped" },
	{ 209, "NoBinaryForGpu" },
	{ 210, "AlreadyAcquired" },
	{ 211, "NotMapped" },
	{ 212, "NotMappedAsArray" },
	{ 213, "NotMappedAsPointer" },
	{ 214, "ECCNotCorrectable", LT_HIP_FATAL },
	{ 215, "UnsupportedLimit" },
	{ 216, "ContextAlreadyInUse" },
	{ 217, "PeerAccessUnsupported" },
	{ 218, "InvalidKernelFile" },
	{ 219, "InvalidGraphicsContext" },
	{ 300, "InvalidSource" },
	{ 301, "FileNotFound" },
	{ 302, "SharedObjectSymbolNotFound" },
	{ 303, "SharedObjectInitFailed" },
	{ 304, "OperatingSystem" },
	{ 400, "InvalidHandle" },
	{ 400, "InvalidResourceHandle" },
	{ 401, "IllegalState" },
	{ 500, "NotFound" },
	{ 600, "NotReady", LT_HIP_ROUTINE },
	{ 700, "IllegalAddress", LT_HIP_FATAL },
	{ 701, "LaunchOutOfResources" },
	{ 702, "LaunchTimeOut", LT_HIP_FATAL },
	{ 704, "PeerAccessAlreadyEnabled", LT_HIP_ROUTINE },
	{ 705, "PeerAccessNotEnabled", LT_HIP_ROUTINE },
	{ 708, "SetOnActiveProcess" },
	{ 709, "ContextIsDestroyed" },
	{ 710, "Assert", LT_HIP_FATAL },
	{ 712, "HostMemoryAlreadyRegistered", LT_HIP_ROUTINE },
	{ 713, "HostMemoryNotRegistered", LT_HIP_ROUTINE },
	{ 719, "LaunchFailure", LT_HIP_FATAL },
	{ 720, "CooperativeLaunchTooLarge" },
	{ 801, "NotSupported" },
	{ 900, "StreamCaptureUnsupported" },
	{ 901, "StreamCaptureInvalidated" },
	{ 902, "StreamCaptureMerge" },
	{ 903, "StreamCaptureUnmatched" },
	{ 904, "StreamCaptureUnjoined" },
	{ 905, "StreamCaptureIsolation" },
	{ 906, "StreamCaptureImplicit" },
	{ 907, "CapturedEvent" },
	{ 908, "StreamCaptureWrongThread" },
	{ 910, "GraphExecUpdateFailure" },
	{ 911, "InvalidChannelDescriptor" },
	{ 912, "InvalidTexture" },
	{ 999, "Unknown", LT_HIP_FATAL },
	{ 1052, "RuntimeMemory" },
	{ 1053, "RuntimeOther" },
};

enum {
	LT_HIP_CODE_COUNT = sizeof(lt_hip_codes) / sizeof(lt_hip_codes[0])
};

/** NULL for a code that is not listed. */
static inline const struct lt_hip_code *lt_hip_code(uint32_t code)
{
	for (size_t i = 0; i < LT_HIP_CODE_COUNT; i++)
		if (lt_hip_codes[i].code == code)
			return &lt_hip_codes[i];
	return NULL;
}
