// <linux/kfd_ioctl.h> asks for this header under a name that Debian 12 does not install.
#include <libdrm/drm.h>
