/* bare_stop PID: the least that a consistent snapshot takes. Prints how many threads it copied. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

enum {
	MAX_THREADS = 4096,
	STACK_BYTES = 4096
};

int main(int argc, char **argv)
{
	static pid_t tids[MAX_THREADS];
	static char stack[STACK_BYTES];
	char path[64];
	snprintf(path, sizeof(path), "/proc/%s/task", argv[argc - 1]);
	DIR *tasks = opendir(path);
	int count = 0, copied = 0;
	for (const struct dirent *entry;
	     tasks && count < MAX_THREADS && (entry = readdir(tasks));) {
		tids[count] = atoi(entry->d_name);
		count += tids[count] && !ptrace(PTRACE_SEIZE, tids[count], NULL, NULL);
	}
	for (int i = 0; i < count; i++)
		ptrace(PTRACE_INTERRUPT, tids[i], NULL, NULL);
	for (int i = 0; i < count; i++)
		waitpid(tids[i], NULL, __WALL);
	for (int i = 0; i < count; i++) {
		struct user_regs_struct registers = { 0 };
		ptrace(PTRACE_GETREGS, tids[i], NULL, &registers);
		const struct iovec here = { stack, STACK_BYTES },
				   there = { (void *)registers.rsp, STACK_BYTES };
		copied += process_vm_readv(tids[i], &here, 1, &there, 1, 0) > 0;
	}
	for (int i = 0; i < count; i++)
		ptrace(PTRACE_DETACH, tids[i], NULL, NULL);
	printf("%d\n", copied);
	return 0;
}
