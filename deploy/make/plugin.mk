# The Oclgrind plugin of `tracewarden trace`, and the only C++. `make` builds it where Oclgrind's
# and LLVM's headers are installed; `make plugin` insists.

PLUGIN := $(BUILD)/lib/tracewarden/tracewarden-oclgrind.so
# Of the LLVM that Oclgrind itself was built with.
OCLGRIND_LIBRARY := $(firstword $(wildcard /usr/lib/liboclgrind.so /usr/lib/*/liboclgrind.so \
	/usr/local/lib/liboclgrind.so))
LLVM_CONFIG ?= llvm-config$(if $(OCLGRIND_LIBRARY),$(shell ldd $(OCLGRIND_LIBRARY) \
	| sed -n 's/.*libLLVM[-.so]*\([0-9][0-9]*\).*/-\1/p' | head -n 1))
LLVM_INCLUDES = $(shell $(LLVM_CONFIG) --includedir 2>/dev/null)

.PHONY: plugin
plugin: $(PLUGIN)
ifneq ($(and $(OCLGRIND_LIBRARY),$(wildcard $(LLVM_INCLUDES)/llvm/IR),$(shell command -v $(CXX))),)
all: $(PLUGIN)
endif

# Oclgrind has no RTTI, and without this flag the plugin builds but does not load.
$(PLUGIN): stages/collect/trace_plugin.cpp stages/collect/trace_note.h
	$(call say,CXX) $(CXX) -std=gnu++17 -O2 -shared -fPIC -fno-rtti -Istages -isystem $(LLVM_INCLUDES) \
		$(filter-out -Wstrict-prototypes -Wmissing-prototypes,$(WARNINGS)) $< \
		-loclgrind $(shell $(LLVM_CONFIG) --ldflags --libs core) $(LDFLAGS) -o $@
