/* A program whose first argument chooses what it does. */
#pragma once

#include <string.h>

struct scene {
	const char *name;
	void (*play)(void);
};

#define ENTRY(scene)          \
	{                     \
#scene, scene \
	}

/* A macro, so that main is the scene's caller. */
#define PLAY_SCENE(scenes, name_given)                                                  \
	for (size_t i = 0; (name_given) && i < sizeof(scenes) / sizeof(*(scenes)); i++) \
		if (!strcmp(name_given, (scenes)[i].name))                              \
	(scenes)[i].play()
