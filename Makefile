# Each target installs what it is missing. Packagers call CMake directly, which installs nothing.
export BUILD ?= build
export VENV ?= build/venv
PYTEST = TRAJVEIL_BUILD=$(BUILD) $(VENV)/bin/python -m pytest

.PHONY: all programs duckdb demo test test-build sanitize races coverage fuzz lint bench deb wheel clean

all: programs duckdb

# Only Parquet needs it, and all else works where it cannot be fetched.
duckdb:
	-@scripts/fetch-duckdb $(BUILD)

programs:
	@scripts/setup build
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING >/dev/null
	@cmake --build $(BUILD) --target programs

demo: programs
	@rm -rf $(BUILD)/demo
	$(BUILD)/trajveil simulate -o $(BUILD)/demo/city
	$(BUILD)/trajveil publish $(BUILD)/demo/city/points.csv -o $(BUILD)/demo/release --state $(BUILD)/demo/state

test-build: duckdb
	@scripts/setup build test
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DTRAJVEIL_TESTS=ON $(CMAKE_FLAGS) >/dev/null
	@cmake --build $(BUILD)

test: test-build
	ctest --test-dir $(BUILD) --output-on-failure -j $$(nproc)
	$(PYTEST) $(PYTEST_FLAGS)

sanitize:
	$(MAKE) test BUILD=$(BUILD)/sanitize PYTEST_FLAGS='-m "not slow"' \
	    CMAKE_FLAGS='-DCMAKE_BUILD_TYPE=RelWithDebInfo -DTRAJVEIL_SANITIZE=address,undefined,float-cast-overflow'

races:
	G_SLICE=always-malloc TSAN_OPTIONS=suppressions=$(CURDIR)/tests/races/suppressions.txt \
	$(MAKE) test BUILD=$(BUILD)/races PYTEST_FLAGS='-m "not slow" $(ONLY)' \
	    CMAKE_FLAGS='-DCMAKE_BUILD_TYPE=RelWithDebInfo -DTRAJVEIL_SANITIZE=thread'

coverage:
	@scripts/setup coverage
	$(MAKE) test BUILD=$(BUILD)/coverage PYTEST_FLAGS='--ignore tests/packages' \
	    CMAKE_FLAGS='-DCMAKE_BUILD_TYPE=Debug "-DCMAKE_C_FLAGS=-O2 --coverage"'
	$(VENV)/bin/gcovr --filter src/ --gcov-ignore-parse-errors --fail-under-line 90 $(BUILD)/coverage

fuzz:
	scripts/fuzz $(or $(SECONDS),60) $(ONLY)

lint: test-build
	@scripts/setup lint
	scripts/lint

bench: test-build
	@scripts/setup bench
	$(VENV)/bin/python -m bench $(ONLY)

deb: duckdb
	@scripts/setup build package
	cmake -S . -B $(BUILD)/deb -G Ninja --log-level=WARNING -DCMAKE_INSTALL_PREFIX=/usr \
	    -DTRAJVEIL_DUCKDB=$(abspath $(BUILD))
	cmake --build $(BUILD)/deb
	cpack --config $(BUILD)/deb/CPackConfig.cmake -B $(BUILD)/dist

wheel: duckdb
	@scripts/setup build package
	@rm -rf $(BUILD)/wheel
	$(VENV)/bin/python -m build --wheel --outdir $(BUILD)/wheel -Ccmake.define.TRAJVEIL_DUCKDB=$(abspath $(BUILD))
	PATH=$(abspath $(VENV))/bin:$$PATH auditwheel repair --wheel-dir $(BUILD)/dist $(BUILD)/wheel/*.whl

clean:
	rm -rf $(BUILD)
