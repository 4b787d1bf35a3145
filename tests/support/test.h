/* cmocka with the headers that it needs, and assertions that show the text when they fail. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/arena.h"
#include "base/error.h"

/* Relative to the repository, where tests run. LT_BUILD is "build" or the sanitized tree. */
#define LANETRACE built("lanetrace")
#define LIBLANETRACE built("liblanetrace.so")

/** Each test gets an empty scratch folder, and what it started or made is removed afterwards. */
#define TEST(function) cmocka_unit_test_setup_teardown(function, test_begin, test_end)
int test_begin(void **state);
int test_end(void **state);

/** Lasts until the test ends. So does everything that the functions in this folder return. */
struct lt_arena *test_arena(void);
char *text_of(const char *format, ...) LT_PRINTF(1) __attribute__((returns_nonnull));
/** Calls the function when the test ends, the latest first. */
void at_test_end(void (*function)(void *), void *argument);

/** Absolute paths: in the build tree, in the downloads' folder, in the test's scratch folder. */
const char *built(const char *path);
const char *dependency(const char *path);
const char *scratch(const char *name);
/** Returns the path. */
const char *write_scratch(const char *name, const char *text);
char *read_whole(const char *path);

size_t count_lines(const char *text);
size_t count_matches(const char *text, const char *part);
/** The first n lines. */
const char *first_lines(const char *text, size_t n);
/** A seeded generator for property tests. */
uint64_t next_random(uint64_t *state);

/** Unlike fail_msg, this tells the analyzer that it does not return. */
_Noreturn void fail_at(const char *file, int line, const char *message);
#define fail_with(...) fail_at(__FILE__, __LINE__, text_of(__VA_ARGS__))
/** As assert_true, likewise. */
#define require(condition) ((condition) ? (void)0 : fail_with("not true: %s", #condition))

void check_text(const char *text, const char *part, bool wanted, const char *file, int line);
void check_pattern(const char *text, const char *pattern, const char *file, int line);
void check_error(struct lt_error *error, const char *part, const char *file, int line);
#define assert_contains(text, part) check_text(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_text(text, part, false, __FILE__, __LINE__)
/** An extended regular expression, in which ^ and $ match at each line and . stays within one. */
#define assert_matches(text, pattern) check_pattern(text, pattern, __FILE__, __LINE__)
#define assert_ok(call) check_error(call, NULL, __FILE__, __LINE__)
#define assert_fails(call, part_of_message) check_error(call, part_of_message, __FILE__, __LINE__)
