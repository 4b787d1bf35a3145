#include "capture/facts/secrets.h"
#include "tests/support/process.h"

static const char *masked(const char *const *words)
{
	lt_strings arguments = { 0 };
	for (; *words; words++)
		LT_APPEND(test_arena(), &arguments, *words);
	lt_mask_arguments(test_arena(), &arguments);
	const char *text = "";
	LT_EACH(argument, &arguments)
		text = text_of("%s%s%s", text, *text ? "|" : "", *argument);
	return text;
}

static void masks_the_values_of_secret_names(void **state)
{
	static const char *const cases[][2] = {
		{ "--token=abc", "--token=***" },
		{ "--password=two words", "--password=***" },
		{ "WANDB_API_KEY=abc", "WANDB_API_KEY=***" },
		{ "+db.passwd=abc", "+db.passwd=***" },
		{ "--secretAccessKey=abc", "--secretAccessKey=***" },
		{ "run --hf-token abc --steps 5", "run --hf-token *** --steps 5" },
		{ "env TOKEN='a b' PASS=c run", "env TOKEN='***' PASS=*** run" },
		{ "{\"api_key\": \"a\\\"b\", \"lr\": 1}", "{\"api_key\": \"***\", \"lr\": 1}" },
		{ "Authorization: Bearer abc", "Authorization: ***" },
		{ "curl -H 'X-Auth: a b' x", "curl -H 'X-Auth: ***' x" },
		{ "a=1,Authorization=Bearer abc x", "a=1,Authorization=*** x" },
		{ "{\"api_keys\": [\"a]\", \"b\"], \"lr\": 1}", "{\"api_keys\": ***, \"lr\": 1}" },
		{ "{'creds': {'u': 'a', 'p': 'b'}, 'lr': 1}", "{'creds': ***, 'lr': 1}" },
		{ "--password=[a]b", "--password=***" },
		{ "GITHUB_PAT=abc", "GITHUB_PAT=***" },
		{ "--user=ann:abc", "--user=ann:***" },
		{ "--dsn=ann:abc@tcp(db)/x", "--dsn=ann:***@tcp(db)/x" },
		{ "curl -u ann:abc x; sshpass -p 'a b' ssh -p 22 h",
		  "curl -u ann:*** x; sshpass -p '***' ssh -p 22 h" },
		{ "mysql -uroot -pabc db", "mysql -uroot -p*** db" },
		{ "wandb login abc && python a.py", "wandb login *** && python a.py" },
		{ "-----BEGIN PRIVATE KEY-----\nabc\n", "-----BEGIN PRIVATE KEY-----***" },
		{ "https://hooks.slack.com/services/T0/B0/abc", "https://hooks.slack.com/***" },
		{ "https://h/data?id=1&sig=abc&x=2", "https://h/data?id=1&sig=***&x=2" },
	};
	for (size_t i = 0; i < LT_COUNT(cases); i++)
		assert_string_equal(masked(WORDS(cases[i][0])), cases[i][1]);
}

static void masks_the_argument_after_a_secret_option(void **state)
{
	assert_string_equal(masked(WORDS("--api-key", "abc", "--lr", "1")), "--api-key|***|--lr|1");
	assert_string_equal(masked(WORDS("--use-auth", "--lr", "1")), "--use-auth|--lr|1");
	assert_string_equal(masked(WORDS("-p", "a b", "-p", "8080", "-p", "/data")),
			    "-p|***|-p|8080|-p|/data");
	assert_string_equal(masked(WORDS("/usr/bin/mysqldump", "-pa b")),
			    "/usr/bin/mysqldump|-p***");
	assert_string_equal(
		masked(WORDS("set", "aws_secret_access_key", "abc", "WANDB.TOKEN", "d")),
		"set|aws_secret_access_key|***|WANDB.TOKEN|***");
	assert_string_equal(masked(WORDS("login", "--token", "abc", "Bearer", "d")),
			    "login|--token|***|Bearer|***");
	assert_string_equal(masked(WORDS("-u", "ann:abc", "-u", "train.py")),
			    "-u|ann:***|-u|train.py");
}

static void masks_credentials_in_urls(void **state)
{
	assert_string_equal(masked(WORDS("--db=postgres://ann:a@b/c@db:5432/x")),
			    "--db=postgres://***@db:5432/x");
	assert_string_equal(masked(WORDS("https://abc@host/repo.git")),
			    "https://***@host/repo.git");
	assert_string_equal(masked(WORDS("https://host:80/repo@v2")), "https://host:80/repo@v2");
}

static void masks_tokens_by_their_marks(void **state)
{
	assert_string_equal(masked(WORDS("fetch", text_of("hf_%034d", 7))), "fetch|***");
}

static void leaves_ordinary_arguments_alone(void **state)
{
	for (const char *const *word = WORDS("--max-tokens=100", "--tokenizer=gpt2", "--passes=3",
					     "--author=ann", "key", "hf_train_language_model.py",
					     "/data/keys/train.bin", "tcp://node:29500", "-pc_type",
					     "api_key.txt", "rocm:6.2@sha256:ab", "ann@node:/data");
	     *word; word++)
		assert_string_equal(masked(WORDS(*word, "x")), text_of("%s|x", *word));
}

static void lists_only_allowed_variables_and_masks_those_too(void **state)
{
	assert_true(lt_is_reported_variable("HSA_XNACK"));
	assert_false(lt_is_reported_variable("AWS_SECRET_ACCESS_KEY"));
	assert_false(lt_is_reported_variable("OMPI_MCA_orte_precondition_transports"));
	assert_string_equal(lt_mask_variable(test_arena(), "NCCL_AUTH_TOKEN", "abc"), "***");
	assert_string_equal(lt_mask_variable(test_arena(), "TORCH_HUB", "s3://a:b@h"),
			    "s3://***@h");
	assert_string_equal(lt_mask_variable(test_arena(), "NCCL_PAT_ENABLE", "0"), "0");
	assert_string_equal(lt_mask_variable(test_arena(), "NCCL_DEBUG", "INFO"), "INFO");
}

/* Under the sanitizers this also checks the bounds of the scan and of its result. */
static void masks_a_secret_after_any_text(void **state)
{
	const char *const parts[] = { "key",  "=", ":", "\"", "'", "\\", " ",  "://", "@",
				      "--pw", "/", "a", "&",  "[", "]",	 "-u", "-p",  "\xff" };
	uint64_t seed = 1;
	for (int round = 0; round < 3000; round++) {
		const char *text = "";
		for (uint64_t i = next_random(&seed) % 10; i--;)
			text = text_of("%s%s", text, parts[next_random(&seed) % LT_COUNT(parts)]);
		assert_true(strlen(lt_mask_secrets(test_arena(), text)) <= 3 * strlen(text));
		assert_lacks(lt_mask_secrets(test_arena(), text_of("%s x token=hunter2", text)),
			     "hunter2");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(masks_the_values_of_secret_names),
		TEST(masks_the_argument_after_a_secret_option),
		TEST(masks_credentials_in_urls),
		TEST(masks_tokens_by_their_marks),
		TEST(leaves_ordinary_arguments_alone),
		TEST(lists_only_allowed_variables_and_masks_those_too),
		TEST(masks_a_secret_after_any_text),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
