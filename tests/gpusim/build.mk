# The simulator and its programs. Run by prepare.sh and prepare-all.sh, from the repository's root.
SOURCES := tests/gpusim/sources
BUILT := build/tests/gpusim
STACK := $(BUILT)/stack
PROGRAMS := stencil libstencil.so stencil.bundle
WARNINGS := -Wall -Wextra -Wconversion -Werror

.PHONY: debian fetched
.SECONDARY:
debian: $(BUILT)/libgpusim.so $(addprefix $(BUILT)/hip5/,$(PROGRAMS))
fetched: $(BUILT)/libgpusim.so $(addprefix $(BUILT)/hip6/,$(PROGRAMS)) $(BUILT)/check_kfd.o

$(BUILT)/libgpusim.so: $(wildcard $(SOURCES)/driver/*) tests/gpusim/run tests/gpusim/topology.sh
	rm -rf $(BUILT)/machines
	gcc -O2 -g $(WARNINGS) -D_GNU_SOURCE -isystem $(SOURCES)/include -fPIC -fvisibility=hidden \
		-shared -Wl,-z,now -pthread -o $@ $(filter %.c,$^)

$(BUILT)/check_kfd.o: $(SOURCES)/check_kfd.c $(SOURCES)/driver/kfd.h
	gcc -isystem $(STACK)/include -c -o $@ $<

$(BUILT)/hip5/%: HIP := -lamdhip64
$(BUILT)/hip5/stencil.o: $(SOURCES)/stencil.hip $(SOURCES)/stencil.h
	mkdir -p $(@D)
	HIP_PLATFORM=amd hipcc -O1 -g -fPIC $(addprefix --offload-arch=,gfx906 gfx90a gfx1030) -c -o $@ $<

$(BUILT)/hip6/%: HIP := $(STACK)/rocm/lib/libamdhip64.so \
	-Wl,-rpath,$(realpath $(STACK)/rocm/lib),--allow-shlib-undefined
$(BUILT)/hip6/stencil.o: $(SOURCES)/stencil.hip $(SOURCES)/stencil.h $(wildcard $(SOURCES)/bare/hip/*)
	mkdir -p $(@D)
	LD_LIBRARY_PATH=$(STACK)/cc/usr/lib/x86_64-linux-gnu $(STACK)/cc/usr/lib/llvm-19/bin/clang \
		-x hip -O1 -g -fPIC -nogpuinc -nogpulib -I$(SOURCES)/bare -fno-offload-uniform-block \
		-idirafter $(shell gcc -print-file-name=include) -fno-exceptions \
		--offload-arch=gfx906,gfx90a,gfx942,gfx1030 -c -o $@ $<

$(BUILT)/%/stencil: $(SOURCES)/stencil_main.c $(BUILT)/%/stencil.o
	gcc -O1 -g $(WARNINGS) -o $@ $^ $(HIP)

$(BUILT)/%/libstencil.so: $(BUILT)/%/stencil.o
	gcc -shared -o $@ $^ $(HIP)

$(BUILT)/%/stencil.bundle: $(BUILT)/%/stencil.o
	objcopy -O binary --only-section=.hip_fatbin $< $@
