/* An amd-dbgapi that is too old, which is all that the doctor can learn from it. */
#include <stdint.h>

void amd_dbgapi_get_version(uint32_t *major, uint32_t *minor, uint32_t *patch)
{
	*major = 0;
	*minor = 64;
	*patch = 2;
}
