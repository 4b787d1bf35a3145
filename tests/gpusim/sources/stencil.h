// The scenarios of stencil.hip, for its program and for Python's ctypes. Each returns an exit
// status.
#ifndef GPUSIM_STENCIL_H
#define GPUSIM_STENCIL_H

#ifdef __cplusplus
extern "C" {
#endif

int stencil_clean(void);
int stencil_overrun(void);
int stencil_use_after_free(void);
int stencil_trap(void);
// Sizes are three counts of work-items. With an `image`, the kernel is loaded from that bundle.
int stencil_stuck(const unsigned *grid, const unsigned *group, unsigned stride, const void *image);
// The stuck launch has others like it before and behind it.
int stencil_backlog(int two_streams);

#ifdef __cplusplus
}
#endif

#endif
