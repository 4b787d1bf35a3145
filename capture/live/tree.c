#include "capture/live/tree.h"

#include <glob.h>
#include <unistd.h>

#include "base/text.h"

struct child {
	int32_t pid;
	struct child *sibling;
};

/* By parent. The kernel's own "children" files are optional, and there is one for each thread. */
static void index_children(struct lt_arena *arena, struct lt_map *children)
{
	glob_t folders = { 0 };
	glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &folders);
	for (size_t i = folders.gl_pathc; i--;) {
		const int32_t pid = (int32_t)strtol(lt_base_name(folders.gl_pathv[i]), NULL, 10);
		struct lt_task_status status;
		if (pid == getpid() || !lt_proc_task_status(NULL, pid, &status) ||
		    (status.state == 'Z' && status.thread_count < 2))
			continue;
		void **first = lt_map_slot(children, &status.parent_pid, sizeof(status.parent_pid));
		*first = lt_arena_copy(arena, &(struct child){ pid, *first }, sizeof(struct child));
	}
	globfree(&folders);
}

void lt_add_descendants(lt_tids *pids)
{
	LT_AUTO(lt_arena_deinit) struct lt_arena arena = { 0 };
	LT_AUTO(lt_map_deinit) struct lt_map children = { 0 };
	LT_AUTO(lt_map_deinit) struct lt_map listed = { 0 };
	index_children(&arena, &children);
	LT_EACH(pid, pids)
		*lt_map_slot(&listed, pid, sizeof(*pid)) = pids;
	for (size_t i = 0; i < pids->count; i++) {
		const struct child *child =
			lt_map_find(&children, &pids->items[i], sizeof(int32_t));
		for (; child; child = child->sibling) {
			void **known = lt_map_slot(&listed, &child->pid, sizeof(child->pid));
			if (!*known)
				LT_APPEND(NULL, pids, child->pid);
			*known = pids;
		}
	}
}
