# The main job, with no broker, on a generated fleet.

.PHONY: demo
demo:
	@deploy/install-deps build demo
	@$(SUBMAKE) all
	@rm -rf $(BUILD)/demo && echo && PYTHONPATH=tests python3 -m synth $(BUILD)/demo/fleet && echo
	$(BUILD)/bin/tracewarden run --cluster synthetic --fail-on never --html $(BUILD)/demo/report.html \
		--symbols $(BUILD)/demo/symbols \
		--path-labels '{node}/job-{job}' --path-labels '{node}' $(BUILD)/demo/fleet
	@echo && echo "The same as a web page: $(abspath $(BUILD))/demo/report.html"
