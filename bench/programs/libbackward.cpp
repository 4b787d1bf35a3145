// build: -DBACKWARD_HAS_DW=1 -ldw -lelf
// The peer for crashes, preloaded as lanetrace is.
#include <backward.hpp>

static backward::SignalHandling handling;
