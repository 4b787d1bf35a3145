/* The user's program in the tests of an installation. */
int *volatile nowhere;

static __attribute__((noinline)) void write_to_null(void)
{
	*nowhere = 1;
}

int main(void)
{
	write_to_null();
	return *nowhere;
}
