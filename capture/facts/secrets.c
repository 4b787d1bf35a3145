#include "capture/facts/secrets.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/text.h"
#include "trace/schema.h"

#define MASK "***"
#define BLANKS " \t\r\n"

enum {
	MIN_TOKEN_BYTES = 20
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

static bool is_secret_word(const char *word, size_t length)
{
	const char *const *endings =
		LT_NAMES("token", "key", "password", "passwords", "passwd", "passphrase", "secret",
			 "secrets", "credential", "credentials", "authorization", "signature");
	for (; *endings; endings++)
		if (length >= strlen(*endings) &&
		    !strncasecmp(word + length - strlen(*endings), *endings, strlen(*endings)))
			return true;
	const char *const *words = LT_NAMES("pass", "pwd", "pw", "auth", "sig", "cookie", "bearer");
	for (; *words; words++)
		if (length == strlen(*words) && !strncasecmp(word, *words, length))
			return true;
	return false;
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
			 "AKIA", "ASIA", "xoxb-", "xoxp-", "wandb_v1_", "eyJ");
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

/* A value ends at its closing quote, or else at one of `ends`. */
static struct span value_at(const char *text, const char *ends)
{
	if (text[0] == '\\' && text[1] == '"')
		text++;
	if (*text != '"' && *text != '\'')
		return (struct span){ text, text + strcspn(text, ends) };
	const char *end = text + 1;
	while (*end && *end != *text)
		end += *end == '\\' && end[1] ? 2 : 1;
	return (struct span){ text + 1, end };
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
	if (isspace((unsigned char)*after) &&
	    (*name == '-' || !strncasecmp(name, "bearer", length)))
		return value_at(after + strspn(after, BLANKS), BLANKS);
	return (struct span){ 0 };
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

static struct span next_secret(const char *text, const char *from)
{
	while (*from) {
		const size_t length = name_length(from);
		struct span secret = { 0 };
		if (lt_starts_with(from, "://"))
			secret = url_credentials(from + strlen("://"));
		else if (is_marked_token(from, length))
			secret = (struct span){ from, from + length };
		else if (is_secret_name(from, length))
			secret = value_after(text, from, length);
		if (secret.start != secret.end)
			return secret;
		from += LT_MAX(length, 1);
	}
	return (struct span){ 0 };
}

const char *lt_mask_secrets(struct lt_arena *arena, const char *text)
{
	char *masked = NULL, *end = NULL;
	const char *from = text;
	for (struct span secret; (secret = next_secret(text, from)).start; from = secret.end) {
		if (!masked)
			masked = end = lt_arena_alloc(arena, strlen(text) + 1, strlen(MASK));
		end = stpcpy(mempcpy(end, from, (size_t)(secret.start - from)), MASK);
	}
	if (!masked)
		return text;
	stpcpy(end, from);
	return masked;
}

void lt_mask_arguments(struct lt_arena *arena, lt_strings *arguments)
{
	const char *previous = "";
	LT_EACH(argument, arguments) {
		const char *original = *argument, *colon = strchr(original, ':');
		const size_t length = name_length(previous);
		if (*previous == '-' && !previous[length] && is_secret_name(previous, length) &&
		    !lt_starts_with(original, "--"))
			*argument = MASK;
		else if (colon && (!strcmp(previous, "-u") || !strcmp(previous, "--user")))
			*argument = lt_arena_format(arena, "%.*s:" MASK, (int)(colon - original),
						    original);
		else
			*argument = lt_mask_secrets(arena, original);
		previous = original;
	}
}

const char *lt_mask_variable(struct lt_arena *arena, const char *name, const char *value)
{
	return is_secret_name(name, strlen(name)) ? MASK : lt_mask_secrets(arena, value);
}
