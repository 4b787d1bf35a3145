/* What any preloaded library costs. */
// build: -Wl,--no-as-needed -lc
int nothing;
