# Long tests of the chart, the package and the image. All but helm-test need root.

KUBERNETES := $(CACHE)/kubernetes
TEST_IMAGE := localhost/tracewarden:test
DEPLOY_PYTEST = $(VENV)/bin/pytest $(PYTEST)

.PHONY: chart-commands helm-test deb-test test-image image-test debian13-test

chart-commands:
	@deploy/install-deps test
	@deploy/install-kubernetes $(KUBERNETES)
	PATH="$(KUBERNETES)/bin:$$PATH" PYTHONPATH=tests $(VENV)/bin/python -m support.chart_commands

helm-test:
	@deploy/install-deps build test
	@deploy/install-kubernetes $(KUBERNETES)
	@$(SUBMAKE) all
	PATH="$(KUBERNETES)/bin:$$PATH" $(VENV)/bin/pytest $(or $(PYTEST),tests/deploy/chart)

deb-test: deb
	@deploy/install-deps test containers
	$(DEPLOY_PYTEST) tests/deploy/test_package.py

test-image:
	@deploy/install-deps build test containers
	base=$$(deploy/debian/root trixie) && buildah build --layers --isolation chroot --pull-never \
		--build-arg BASE=$$base -f deploy/Containerfile -t $(TEST_IMAGE) .

image-test: test-image
	@$(SUBMAKE) all
	$(DEPLOY_PYTEST) tests/deploy/test_image.py

# The system tests, on the image's programs and libraries.
debian13-test: test-image
	@$(SUBMAKE) all tools
	deploy/debian/unpack-image $(TEST_IMAGE) $(BUILD) $(CACHE)/debian13-build
	TRACEWARDEN_BUILD=$(CACHE)/debian13-build $(VENV)/bin/pytest $(or $(PYTEST),tests/system)
