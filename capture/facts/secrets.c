#include "capture/facts/secrets.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/text.h"
#include "trace/schema.h"

#define MASK "***"
#define BLANKS " \t\r\n"

enum {
	MIN_TOKEN_BYTES = 20,
	MAX_PORT_DIGITS = 5,
};

bool lt_is_reported_variable(const char *name)
{
	const char *const *globs = LT_NAMES(
		"HSA_*", "HIP_*", "AMD_*", "ROCR_*", "ROCM_*", "ROC_*", "GPU_*", "ROCBLAS_*",
		"HIPBLASLT_*", "MIOPEN_*", "NCCL_*", "RCCL_*", "OMP_*", "GOMP_*", "KMP_*", "MKL_*",
		"OPENBLAS_*", "LIBOMPTARGET_*", "PYTORCH_*", "TORCH_*", "UCX_*", "FI_*", "MPICH_*",
		"MALLOC_*", "LANETRACE_*", "CUDA_VISIBLE_DEVICES", "GLIBC_TUNABLES", "LD_PRELOAD",
		"LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONMALLOC", "OMPI_MCA_pml", "OMPI_MCA_btl",
		"OMPI_MCA_mtl", "OMPI_MCA_osc", "OMPI_MCA_coll", "SLURM_JOB_NUM_NODES",
		"SLURM_NTASKS", "SLURM_CPUS_PER_TASK");
	for (; *globs; globs++)
		if (!fnmatch(*globs, name, 0))
			return true;
	return false;
}

static bool is_word(const char *word, size_t length, const char *const *choices)
{
	for (; *choices; choices++)
		if (length == strlen(*choices) && !strncasecmp(word, *choices, length))
			return true;
	return false;
}

static bool is_secret_word(const char *word, size_t length)
{
	const char *const *endings =
		LT_NAMES("token", "key", "password", "passwords", "passwd", "passphrase", "secret",
			 "secrets", "credential", "credentials", "authorization", "signature",
			 "apikeys", "passcode", "dbpass", "pgpass", "dbpwd", "webhook");
	for (; *endings; endings++)
		if (length >= strlen(*endings) &&
		    !strncasecmp(word + length - strlen(*endings), *endings, strlen(*endings)))
			return true;
	return is_word(word, length,
		       LT_NAMES("pass", "pwd", "pw", "auth", "sig", "cookie", "cookies", "bearer",
				"keys", "creds", "jwt", "pat", "sas", "psk"));
}

/* Goes by whole words, so "--hf-token" and "apiKeyId" are and "--tokenizer" is not. */
static bool is_secret_name(const char *name, size_t length)
{
	for (size_t start = 0, end; start < length; start = LT_MAX(end, start + 1)) {
		for (end = start; end < length && isalpha((unsigned char)name[end]); end++)
			if (end > start && isupper((unsigned char)name[end]) &&
			    islower((unsigned char)name[end - 1]))
				break;
		if (is_secret_word(name + start, end - start))
			return true;
	}
	return false;
}

static size_t name_length(const char *text)
{
	size_t length = 0;
	while (isalnum((unsigned char)text[length]) ||
	       (text[length] && strchr("_-.", text[length])))
		length++;
	return length;
}

/* Tokens that their issuers mark: Hugging Face, GitHub, GitLab, OpenAI, AWS, Slack, W&B, JWT. */
static bool is_marked_token(const char *word, size_t length)
{
	const char *const *marks =
		LT_NAMES("hf_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "sk-",
			 "AKIA", "ASIA", "xoxb-", "xoxp-", "wandb_v1_", "eyJ", "ghr_", "xapp-",
			 "AIza", "ya29.", "pypi-", "nvapi-", "gsk_", "sk_live_");
	for (; length >= MIN_TOKEN_BYTES && *marks; marks++) {
		if (!lt_starts_with(word, *marks))
			continue;
		/* A file such as hf_train_language_model.py is in lower case throughout. */
		for (size_t i = 0; i < length; i++)
			if (isupper((unsigned char)word[i]) || isdigit((unsigned char)word[i]))
				return true;
	}
	return false;
}

struct span {
	const char *start, *end; /* NULL if there is none */
};

static const char *closing_quote(const char *quote)
{
	const char *end = quote + 1;
	while (*end && *end != *quote)
		end += *end == '\\' && end[1] ? 2 : 1;
	return end;
}

static const char *closing_bracket(const char *text)
{
	for (size_t depth = 0; *text; text += *text != '\0') {
		depth += *text == '[' || *text == '{';
		if (*text == '"' || *text == '\'')
			text = closing_quote(text);
		else if ((*text == ']' || *text == '}') && !--depth)
			break;
	}
	return text;
}

/* A value ends at its closing quote or bracket, or else at one of `ends`. */
static struct span value_at(const char *text, const char *ends)
{
	if (text[0] == '\\' && text[1] == '"')
		text++;
	if (*text == '"' || *text == '\'')
		return (struct span){ text + 1, closing_quote(text) };
	/* A password may begin with a bracket too, so the word goes on after a list's end. */
	const char *end = *text == '[' || *text == '{' ? closing_bracket(text) : text;
	if (end != text && *end)
		end++;
	for (const char *const *scheme = LT_NAMES("Bearer ", "Basic ", "Token "); *scheme; scheme++)
		if (!strncasecmp(text, *scheme, strlen(*scheme)))
			end = text + strlen(*scheme);
	return (struct span){ text, end + strcspn(end, ends) };
}

/* The value of a secret's name, in `name=x`, `"name": "x"`, `Name: x y` and `--name x`. */
static struct span value_after(const char *text, const char *name, size_t length)
{
	const char *after = name + length, *sign = after + strspn(after, "\\\"'");
	sign += strspn(sign, BLANKS);
	if (*sign == '=' || *sign == ':') {
		/* In a whole argument such as --password=a b, all the rest is the value. */
		const char *ends = name == text ? "" : *sign == ':' ? ",}\"'\n" : BLANKS "&";
		return value_at(sign + 1 + strspn(sign + 1, BLANKS), ends);
	}
	return (struct span){ 0 };
}

/* As value_at, for what may be no secret: a search for a list's end would then not be linear. */
static struct span word_at(const char *text)
{
	if (*text == '[' || *text == '{')
		return (struct span){ text, text + strcspn(text, BLANKS) };
	return value_at(text, BLANKS);
}

/* The password in `user:password`. */
static struct span password_in(struct span pair)
{
	const char *colon = memchr(pair.start, ':', (size_t)(pair.end - pair.start));
	return colon ? (struct span){ colon + 1, pair.end } : (struct span){ 0 };
}

static bool is_number_or_path(struct span value)
{
	const size_t length = (size_t)(value.end - value.start);
	return (length <= MAX_PORT_DIGITS && strspn(value.start, "0123456789") >= length) ||
	       strchr("/.~-", *value.start);
}

/* Of a name that stands alone, as in `aws configure set aws_secret_access_key X`. */
static bool is_secret_setting(const char *name, size_t length)
{
	size_t last = length;
	while (last && isalpha((unsigned char)name[last - 1]))
		last--;
	return last ? is_secret_word(name + last, length - last)
		    : is_word(name, length, LT_NAMES("password", "token", "bearer", "login"));
}

static bool tells_of_next_word(const char *word, size_t length)
{
	if (*word != '-')
		return is_secret_setting(word, length);
	return is_secret_name(word, length) ||
	       is_word(word, length, LT_NAMES("-u", "--user", "--proxy-user", "-p"));
}

/* The part of a word that is secret because of the word before it. */
static struct span secret_after_word(const char *word, size_t length, struct span value)
{
	static const struct span none;
	if (value.start == value.end || lt_starts_with(value.start, "--") ||
	    !tells_of_next_word(word, length))
		return none;
	if (is_word(word, length, LT_NAMES("-u", "--user", "--proxy-user")))
		return password_in(value);
	/* As often a port or a folder as a password. */
	if (is_word(word, length, LT_NAMES("-p")))
		return is_number_or_path(value) ? none : value;
	return *word == '-' || *value.start != '-' ? value : none;
}

/* `user:password@host`, as in a database's address. An image's `name:tag@sha256:` is none. */
static struct span bare_credentials(const char *colon)
{
	const char *end = colon + 1 + strcspn(colon + 1, ":/" BLANKS);
	const char *at = memrchr(colon, '@', (size_t)(end - colon));
	return at && !lt_starts_with(at, "@sha256") ? (struct span){ colon + 1, at }
						    : (struct span){ 0 };
}

/* What a word and the text right after it give away. */
static struct span secret_at_word(const char *text, const char *word, size_t length, bool mysql)
{
	const char *after = word + length;
	struct span secret = { 0 };
	if (is_marked_token(word, length))
		return (struct span){ word, after };
	if (mysql && lt_starts_with(word, "-p"))
		secret = value_at(word + strlen("-p"), word == text ? "" : BLANKS);
	else if (lt_starts_with(word, "PRIVATE KEY-----"))
		secret = value_at(word + strlen("PRIVATE KEY-----"), "");
	else if (lt_starts_with(word, "hooks.slack.com/"))
		secret = value_at(after + 1, BLANKS);
	else if ((word == text || isspace((unsigned char)word[-1])) &&
		 (lt_starts_with(word, "--user=") || lt_starts_with(word, "--proxy-user=")))
		secret = password_in(word_at(after + 1));
	else if (is_secret_name(word, length))
		secret = value_after(text, word, length);
	if (secret.start != secret.end)
		return secret;
	if (*after == ':')
		return bare_credentials(after);
	if (!isspace((unsigned char)*after))
		return secret;
	return secret_after_word(word, length, word_at(after + strspn(after, BLANKS)));
}

/* What lies between "://" and the last "@": passwords hold "@" and "/" more often than paths do. */
static struct span url_credentials(const char *authority)
{
	const char *end = authority + strcspn(authority, "/" BLANKS);
	const char *colon = memchr(authority, ':', (size_t)(end - authority));
	if (colon && colon + 1 + strspn(colon + 1, "0123456789") != end)
		end += strcspn(end, ":" BLANKS);
	const char *at = memrchr(authority, '@', (size_t)(end - authority));
	return at ? (struct span){ authority, at } : (struct span){ 0 };
}

static struct span next_secret(const char *text, const char *from, bool mysql)
{
	while (*from) {
		const size_t length = name_length(from);
		struct span secret = { 0 };
		if (lt_starts_with(from, "://"))
			secret = url_credentials(from + strlen("://"));
		else if (length)
			secret = secret_at_word(text, from, length, mysql);
		if (secret.start != secret.end)
			return secret;
		from += LT_MAX(length, 1);
	}
	return (struct span){ 0 };
}

/* Only these programs join a password to "-p". For others that is an option like -pc_type. */
static bool names_mysql(const char *text)
{
	return strstr(text, "mysql") || strstr(text, "mariadb");
}

static const char *mask(struct lt_arena *arena, const char *text, bool mysql)
{
	char *masked = NULL, *end = NULL;
	const char *from = text;
	for (struct span secret; (secret = next_secret(text, from, mysql)).start;
	     from = secret.end) {
		if (!masked)
			masked = end = lt_arena_alloc(arena, strlen(text) + 1, strlen(MASK));
		end = stpcpy(mempcpy(end, from, (size_t)(secret.start - from)), MASK);
	}
	if (!masked)
		return text;
	stpcpy(end, from);
	return masked;
}

const char *lt_mask_secrets(struct lt_arena *arena, const char *text)
{
	return mask(arena, text, names_mysql(text));
}

void lt_mask_arguments(struct lt_arena *arena, lt_strings *arguments)
{
	const char *previous = "";
	bool mysql = false;
	LT_EACH(argument, arguments) {
		const char *original = *argument;
		const size_t length = name_length(previous);
		const struct span whole = { original, strchr(original, '\0') };
		const struct span secret = length && !previous[length]
						   ? secret_after_word(previous, length, whole)
						   : (struct span){ 0 };
		mysql |= names_mysql(original);
		if (secret.start != secret.end)
			*argument = lt_arena_format(arena, "%.*s" MASK,
						    (int)(secret.start - original), original);
		else
			*argument = mask(arena, original, mysql);
		previous = original;
	}
}

const char *lt_mask_variable(struct lt_arena *arena, const char *name, const char *value)
{
	/* A switch, such as NCCL_PAT_ENABLE. */
	if (!strcmp(value, "0") || !strcmp(value, "1"))
		return value;
	return is_secret_name(name, strlen(name)) ? MASK : lt_mask_secrets(arena, value);
}
