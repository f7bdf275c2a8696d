# Cross-builds for aarch64, runs the unit tests under qemu-user, and compares `run` with ours.

AARCH64 := $(BUILD)/aarch64
AARCH64_CC ?= aarch64-linux-gnu-gcc
SYSROOT := $(CACHE)/arm64
CROSS_MAKE = PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(SYSROOT)/usr/share/pkgconfig \
	$(SUBMAKE) BUILD=$(AARCH64) GENERATOR=$(GENERATOR) AR=aarch64-linux-gnu-ar \
	CC='$(AARCH64_CC) --sysroot=$(SYSROOT)'

$(BUILD)/emulated-unit-tests: $(BUILD)/obj/tests/aarch64/exec.o $(UNIT_OBJECTS) $(ARCHIVE)
	$(call say,LD) $(LINK_UNIT_TESTS)

.PHONY: aarch64-test
aarch64-test: export QEMU_LD_PREFIX := $(SYSROOT)
aarch64-test:
	@deploy/install-deps build test aarch64
	@deploy/debian/sysroot arm64 $(SYSROOT)
	@$(SUBMAKE) all
	@$(CROSS_MAKE) $(AARCH64)/bin/tracewarden $(AARCH64)/emulated-unit-tests
	qemu-aarch64 $(AARCH64)/emulated-unit-tests --timeout 600 $(if $(TESTS),--filter '$(TESTS)')
	$(VENV)/bin/pytest $(or $(PYTEST),tests/aarch64)
