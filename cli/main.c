#include <stdio.h>
#include <string.h>

#include "cli/command.h"

/* The linker gathers each LT_COMMAND between these. */
extern const struct lt_command *const __start_lt_commands[], *const __stop_lt_commands[];

typedef const struct lt_command *const command_entry;

static void print_usage(FILE *out)
{
	fputs("Usage: lanetrace COMMAND [OPTION]... [OPERAND]...\n\n"
	      "Crash and hang reports for HPC and ML jobs. Start a job with \"lanetrace run\" or\n"
	      "LD_PRELOAD=liblanetrace.so: a crash, a GPU fault or SIGUSR1 then leaves a report.\n\n"
	      "Commands:\n",
	      out);
	for (command_entry *entry = __start_lt_commands; entry < __stop_lt_commands; entry++)
		if ((*entry)->summary)
			fprintf(out, "  %-8s %s\n", (*entry)->name, (*entry)->summary);
	fputs("\nEach command has --help. \"lanetrace --version\" prints the version.\n", out);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_usage(stderr);
		return LT_EXIT_USAGE;
	}
	const char *name = argv[1];
	if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help")) {
		print_usage(stdout);
		return LT_EXIT_DONE;
	}
	if (!strcmp(name, "--version")) {
		puts("lanetrace " LT_VERSION);
		return LT_EXIT_DONE;
	}
	for (command_entry *entry = __start_lt_commands; entry < __stop_lt_commands; entry++)
		if (!strcmp((*entry)->name, name))
			return lt_command_run(*entry, argc - 1, argv + 1);
	lt_warn(lt_error_new("unknown command \"%s\"; \"lanetrace --help\" lists them", name));
	return LT_EXIT_USAGE;
}
