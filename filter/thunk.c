#include "filter/thunk.h"

#include <ctype.h>

#include "base/text.h"

enum {
	MAX_NESTING = 64,
	MAX_CALLABLES = 32
};

static const char anonymous[] = "(anonymous namespace)";

/*
 * In a def function's symbol a counter comes before the last part, and "2my_function" only looks
 * like a scope. A cdef function has no counter; nor has the first body in a scope, where only the
 * capital of a class's name tells the two readings apart.
 */
static bool is_scope(const char *prefix, const char *part, const char *rest)
{
	return isdigit((unsigned char)*rest) || !strcmp(prefix, "__pyx_f_") ||
	       (!strcmp(prefix, "__pyx_pf_") && isupper((unsigned char)*part));
}

/* Cython writes each scope as LENGTH NAME "_". */
const char *lt_cython_name(struct lt_arena *arena, const char *symbol)
{
	static const char *const prefixes[] = { "__pyx_f_", "__pyx_pw_", "__pyx_pf_", "__pyx_gb_" };
	const char *fused =
		lt_starts_with(symbol, "__pyx_fuse_") ? strstr(symbol + 1, "__pyx_") : NULL;
	if (fused)
		symbol = fused;
	size_t kind = 0;
	while (kind < LT_COUNT(prefixes) && !lt_starts_with(symbol, prefixes[kind]))
		kind++;
	if (kind == LT_COUNT(prefixes))
		return NULL;

	const char *next = symbol + strlen(prefixes[kind]), *end = next + strlen(next);
	char *name = lt_arena_alloc(arena, (size_t)(end - next) + 1, 1), *out = name;
	while (isdigit((unsigned char)*next)) {
		char *part;
		const size_t length = strtoul(next, &part, 10), left = (size_t)(end - part);
		next = part;
		if (length >= left || length + 1 == left || part[length] != '_')
			break;
		const char *rest = part + length + 1;
		if (out != name && !is_scope(prefixes[kind], part, rest))
			break;
		out = mempcpy(out, part, length);
		*out++ = '.';
		next = rest;
	}
	if (out == name || !*next)
		return NULL;
	memcpy(out, next, (size_t)(end - next));
	return name;
}

/* The bytes of an operator's name that could be taken for brackets. */
static size_t operator_size(const char *text)
{
	static const char *const names[] = { "operator()", "operator<=>", "operator<<",
					     "operator>>", "operator->",  "operator<",
					     "operator>" };
	for (size_t i = 0; *text == 'o' && i < LT_COUNT(names); i++)
		if (lt_starts_with(text, names[i]))
			return strlen(names[i]);
	return 0;
}

/* A stretch that holds brackets or blanks and yet is plain text. */
static size_t plain_size(const char *text)
{
	if (lt_starts_with(text, anonymous))
		return strlen(anonymous);
	if (lt_starts_with(text, " const::"))
		return strlen(" const");
	return operator_size(text);
}

/* Without parameters and qualifiers, and with "<>" for template arguments. */
static const char *shorten(struct lt_arena *arena, const char *text, const char *end)
{
	char *name = lt_arena_alloc(arena, (size_t)(end - text) + 1, 2), *out = name;
	for (size_t depth = 0; text < end;) {
		const size_t plain = LT_MIN(plain_size(text), (size_t)(end - text));
		if (plain) {
			if (!depth && *text != ' ')
				out = mempcpy(out, text, plain);
			text += plain;
			continue;
		}
		const char c = *text++;
		if (c == '<' && !depth)
			out = stpcpy(out, "<>");
		if (strchr("<([", c))
			depth++;
		else if (strchr(">)]", c))
			depth -= depth != 0;
		else if (!depth)
			*out++ = c;
	}
	return name;
}

/* As the GNU demangler, gcc's debug information, clang and LLVM's demangler write one. */
static bool starts_lambda(const char *text)
{
	return lt_starts_with(text, "::{lambda") || lt_starts_with(text, "::<lambda") ||
	       lt_starts_with(text, "::$_") || lt_starts_with(text, "::'lambda");
}

/* The name that is being read at one depth of brackets. */
struct level {
	const char *start;
	bool is_address;
	bool is_taken; /* a lambda inside a lambda counts as the outer one */
};

static void take(struct lt_arena *arena, struct level *level, const char *end, bool is_lambda,
		 lt_callables *callables)
{
	if (level->is_taken || level->start >= end)
		return;
	level->is_taken = true;
	LT_APPEND(arena, callables,
		  (struct lt_callable){ shorten(arena, level->start, end), is_lambda });
}

lt_callables lt_callables_in(struct lt_arena *arena, const char *function)
{
	lt_callables callables = { 0 };
	struct level levels[MAX_NESTING] = { { .start = function } };
	size_t depth = 0;
	for (const char *next = function; *next && callables.count < MAX_CALLABLES;) {
		struct level *level = &levels[depth];
		const size_t plain = plain_size(next);
		if (plain) {
			next += plain;
			continue;
		}
		if (depth && starts_lambda(next))
			take(arena, level, next, true, &callables);
		if (depth && level->is_address && strchr(">), ", *next))
			take(arena, level, next, false, &callables);

		const char c = *next++;
		if (strchr("<({[", c)) {
			if (++depth == MAX_NESTING)
				break;
			/* "&(void f<int>(int))" starts with a type, not with the name. */
			level->is_taken |= level->is_address && level->start + 1 == next;
			levels[depth] = (struct level){ .start = next };
		} else if (strchr(">)}]", c)) {
			depth -= depth != 0;
		} else if (c == ',' || c == ' ') {
			*level = (struct level){ .start = next };
		} else if (c == '&' && level->start + 1 == next) {
			*level = (struct level){ .start = next, .is_address = true };
		}
	}
	return callables;
}
