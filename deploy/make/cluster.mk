# A local deployment: real Apache Kafka on 127.0.0.1:$(PORT), and every stage as its own process.

PORT ?= 19092

.PHONY: up down
up:
	@deploy/install-deps build demo kafka
	@$(SUBMAKE) all
	@deploy/cluster up $(BUILD) $(PORT) $(STAGES)

down:
	@deploy/cluster down $(BUILD)
