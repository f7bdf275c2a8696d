# The long form of the fault suite, the proof that it can fail, and the soak.
# CHAOS='--seed 2' passes options.

FORGETFUL := $(addprefix $(BUILD)/no-restore/tracewarden-,$(STAGES))
RUN_CHAOS = PYTHONPATH=tests $(VENV)/bin/python -m chaos

$(FORGETFUL): $(BUILD)/no-restore/tracewarden-%: $(BUILD)/obj/stages/cli/main/stage-%.o \
		$(BUILD)/obj/tests/chaos/no_restore.o $(ARCHIVE)
	$(call say,LD) $(LINK) -Wl,--wrap=tw_fold_load $^ $(LIBS) -o $@

.PHONY: chaos chaos-self-test soak
chaos:
	@deploy/install-deps build test
	@$(SUBMAKE) all
	$(RUN_CHAOS) $(CHAOS)

chaos-self-test:
	@deploy/install-deps build test
	@$(SUBMAKE) all $(FORGETFUL)
	$(RUN_CHAOS) --faults 20 --brokers 1 --programs $(BUILD)/no-restore --expect-differences $(CHAOS)

soak:
	@deploy/install-deps build test
	@$(SUBMAKE) all tools
	PYTHONPATH=tests $(VENV)/bin/python -m soak $(MINUTES)
