# libFuzzer under ASan and UBSan. FUZZ=NAME picks some campaigns; each runs for SECONDS, and
# FUZZ_JOBS of them at once.

SECONDS ?= 180
FUZZ_JOBS ?= $(JOBS)
FUZZ_CC ?= clang
FUZZ_TARGET_OBJECTS := $(call objects_of,$(wildcard tests/fuzz/targets/*.c))
FUZZER_OBJECTS := $(call objects_of,tests/fuzz/fuzzer.c tests/fuzz/mutator.c)

$(FUZZER_OBJECTS) $(BUILD)/obj/tests/fuzz/seeds.o: | $(BUILD)/gen/stamp
$(BUILD)/fuzzer: $(FUZZER_OBJECTS) $(FUZZ_TARGET_OBJECTS) $(ARCHIVE)
	$(call say,LD) $(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@
$(BUILD)/fuzz-seeds: $(BUILD)/obj/tests/fuzz/seeds.o $(FUZZ_TARGET_OBJECTS) $(ARCHIVE)
	$(call say,LD) $(LINK) $^ $(LIBS) -o $@

ifneq ($(findstring fuzzer,$(SANITIZER)),)
# These compare every byte or value with a limit. Tracing that teaches libFuzzer nothing, and
# would take a third of its time.
$(GENERATED:.c=.o) $(call objects_of,$(addprefix stages/,core/avro/binary.c core/avro/json.c \
	$(addprefix base/,arena.c buf.c encoding.c escape.c intmap.c map.c utf8.c vec.c))): \
	private SANITIZE += -fno-sanitize-coverage=trace-cmp
$(FUZZER_OBJECTS): private SANITIZE :=
endif

.PHONY: fuzz fuzzer
fuzzer:
	@$(SUBMAKE) build/fuzz/fuzzer CC='$(FUZZ_CC)' BUILD=build/fuzz WARNINGS=-w CFLAGS='-O1 -g' \
		SANITIZER=address,undefined,fuzzer-no-link

fuzz:
	@deploy/install-deps build test fuzz
	@$(SUBMAKE) $(BUILD)/fuzz-seeds
	@$(MAKE) --no-print-directory fuzzer
	PYTHONPATH=tests $(VENV)/bin/python -m fuzz --seconds $(SECONDS) --jobs $(FUZZ_JOBS) $(FUZZ)
