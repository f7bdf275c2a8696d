# libFuzzer under ASan and UBSan. SECONDS is the time of each campaign; FUZZ=NAME picks some.

SECONDS ?= 180
FUZZ_TARGETS := $(patsubst tests/fuzz/%.c,$(BUILD)/%,$(wildcard tests/fuzz/*_target.c))
FUZZ_COMMON := $(BUILD)/obj/tests/fuzz/harness.o $(ARCHIVE)

$(call objects_of,$(wildcard tests/fuzz/*.c)): | $(BUILD)/gen/stamp
$(FUZZ_TARGETS): $(BUILD)/%: $(BUILD)/obj/tests/fuzz/%.o $(FUZZ_COMMON)
	$(call say,LD) $(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@
$(BUILD)/fuzz-seeds: $(BUILD)/obj/tests/fuzz/seeds.o $(FUZZ_COMMON)
	$(call say,LD) $(LINK) $^ $(LIBS) -o $@

.PHONY: fuzz fuzz-targets
fuzz-targets: $(FUZZ_TARGETS)

fuzz:
	@deploy/install-deps build test fuzz
	@$(SUBMAKE) $(BUILD)/fuzz-seeds
	@$(SUBMAKE) fuzz-targets CC=clang BUILD=build/fuzz SANITIZER=address,undefined,fuzzer-no-link \
		CFLAGS='-O1 -g' WARNINGS=-w
	PYTHONPATH=tests $(VENV)/bin/python -m fuzz build/fuzz $(SECONDS) $(FUZZ)
