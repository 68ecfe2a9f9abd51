# Each target installs what it is missing. Packagers call CMake directly, which installs nothing.
export BUILD ?= build
export VENV ?= build/venv
PYTEST = TRAJVEIL_BUILD=$(BUILD) $(VENV)/bin/python -m pytest

.PHONY: all demo test test-build sanitize lint bench clean

all:
	@scripts/setup build parquet
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING >/dev/null
	@cmake --build $(BUILD) --target programs parquet

demo: all
	@rm -rf $(BUILD)/demo
	$(BUILD)/trajveil simulate -o $(BUILD)/demo/city
	$(BUILD)/trajveil publish $(BUILD)/demo/city/points.csv -o $(BUILD)/demo/release --state $(BUILD)/demo/state

test-build:
	@scripts/setup build parquet test
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DTRAJVEIL_TESTS=ON $(CMAKE_FLAGS) >/dev/null
	@cmake --build $(BUILD)

test: test-build
	ctest --test-dir $(BUILD) --output-on-failure -j $$(nproc)
	$(PYTEST) $(PYTEST_FLAGS)

sanitize:
	$(MAKE) test BUILD=$(BUILD)/sanitize PYTEST_FLAGS='-m "not slow"' \
	    CMAKE_FLAGS='-DCMAKE_BUILD_TYPE=RelWithDebInfo -DTRAJVEIL_SANITIZE=address,undefined,float-cast-overflow'

lint: test-build
	@scripts/setup lint
	scripts/lint

bench: test-build
	@scripts/setup bench
	$(VENV)/bin/python -m bench $(ONLY)

clean:
	rm -rf $(BUILD)
