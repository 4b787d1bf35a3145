/*
 * waves_bare LIBRARY PID: the least that a client of amd-dbgapi can do. It attaches, stops every
 * wave, reads its pc, mask and position, resumes it and detaches, and prints how many there were.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>

#include "capture/gpu/dbgapi_abi.h"

#define MUST(condition) \
	((condition) ? (void)0 : (fputs("failed: " #condition "\n", stderr), exit(1)))
#define GET(...) LT_DBGAPI_GET(&api, __VA_ARGS__)

static struct lt_dbgapi api;
static pid_t pid;

static int get_pid(void *client, pid_t *ret)
{
	*ret = pid;
	return 0;
}

static int get_info(void *client, int query, size_t size, void *ret)
{
	return query == LT_DBGAPI_CLIENT_PROCESS_INFO_OS_PID ? get_pid(client, ret)
							     : LT_DBGAPI_STATUS_ERROR_NOT_AVAILABLE;
}

static int agree(void)
{
	return 0;
}

static int refuse(void)
{
	return LT_DBGAPI_STATUS_ERROR_MEMORY_ACCESS;
}

static void drain(uint64_t process)
{
	uint64_t event;
	for (int kind; !api.process_next_pending_event(process, &event, &kind) && kind;)
		api.event_processed(event);
}

static void read_wave(uint64_t wave)
{
	uint64_t word, dispatch;
	uint32_t number, coordinates[3];
	uint16_t sizes[3];
	MUST(GET(wave, wave, WAVE_INFO_PC, &word) && GET(wave, wave, WAVE_INFO_EXEC_MASK, &word));
	MUST(GET(wave, wave, WAVE_INFO_STOP_REASON, &number));
	MUST(GET(wave, wave, WAVE_INFO_LANE_COUNT, &word));
	MUST(GET(wave, wave, WAVE_INFO_DISPATCH, &dispatch));
	MUST(GET(wave, wave, WAVE_INFO_WORKGROUP_COORD, &coordinates));
	MUST(GET(wave, wave, WAVE_INFO_WAVE_NUMBER_IN_WORKGROUP, &number));
	MUST(GET(dispatch, dispatch, DISPATCH_INFO_GRID_SIZES, &coordinates));
	MUST(GET(dispatch, dispatch, DISPATCH_INFO_WORKGROUP_SIZES, &sizes));
}

int main(int argc, char **argv)
{
	MUST(argc == 3);
	pid = atoi(argv[2]);
	void *library = dlopen(argv[1], RTLD_NOW);
	MUST(library && !ptrace(PTRACE_SEIZE, pid, NULL, NULL));
#define FIND(result, name, ...) api.name = dlsym(library, "amd_dbgapi_" #name);
	LT_DBGAPI_FUNCTIONS(FIND)
	uint32_t major, minor, patch;
	api.get_version(&major, &minor, &patch);
	void *older[] = { malloc, free, get_pid, agree, agree, agree };
	void *newer[] = { malloc, free, get_info, agree, agree, refuse, agree };
	MUST(!api.initialize(minor < 74 ? older : newer));

	uint64_t process, *waves;
	size_t count;
	MUST(!api.process_attach(&pid, &process));
	MUST(!api.process_set_progress(process, LT_DBGAPI_PROGRESS_NO_FORWARD));
	drain(process);
	MUST(!api.process_wave_list(process, &count, &waves, NULL));
	for (size_t i = 0; i < count; i++)
		MUST(!api.wave_stop(waves[i]));
	drain(process);
	for (size_t i = 0; i < count; i++)
		read_wave(waves[i]);
	for (size_t i = 0; i < count; i++)
		MUST(!api.wave_resume(waves[i], LT_DBGAPI_RESUME_MODE_NORMAL, 0));
	MUST(!api.process_detach(process));
	printf("%zu waves\n", count);
	return 0;
}
