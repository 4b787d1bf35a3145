/* The ticker, for Python jobs to load with ctypes. */
#include "bench/programs/ticker.h"
