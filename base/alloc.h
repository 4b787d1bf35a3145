/*
 * Heap allocation and scope guards. Running out of memory ends the program with a message: the
 * reporter has stored what it had by then, and no caller could do better.
 */
#pragma once

#include <stddef.h>
#include <stdio.h>

#define LT_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define LT_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))

/** Calls deinit(&variable) when the variable leaves its scope. */
#define LT_AUTO(deinit) __attribute__((cleanup(deinit)))
#define LT_AUTO_FREE LT_AUTO(lt_free_guard)
#define LT_AUTO_CLOSE LT_AUTO(lt_close_guard)
#define LT_AUTO_FCLOSE LT_AUTO(lt_fclose_guard)

/** Zeroed. Never NULL. */
void *lt_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *lt_realloc(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
/** The caller frees the result. */
char *lt_format(const char *format, ...) LT_PRINTF(1) __attribute__((returns_nonnull));
_Noreturn void lt_out_of_memory(void);

void lt_free_guard(void *variable);
void lt_close_guard(const int *fd);
void lt_fclose_guard(FILE *const *file);
