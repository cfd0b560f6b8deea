# The front door. CMake does the building; each target first installs what it needs and lacks.

BUILD ?= build
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
PYTEST_FLAGS ?=
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?=
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

VENV := .venv/installed
LAKE_VENV := .venv-lakes/installed
C_FILES := $(shell find bench examples include python src tests -name '*.[ch]')
PYTEST = TALLY_BINARY=$(BUILD)/tally .venv/bin/python -m pytest -q -n $(JOBS) --dist worksteal $(PYTEST_FLAGS)

.PHONY: all libraries install dist demo test test-long test-sanitized test-programs fuzz coverage lint lint-c lint-python format bench clean

all:
	@scripts/install-packages build
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target tally

libraries: all
	cmake --build $(BUILD) -j $(JOBS) --target tally_shared tally_static

install: libraries
	cmake --install $(BUILD) --prefix $(PREFIX)

dist: libraries $(VENV)
	@scripts/install-packages deb
	rm -rf dist
	cd $(BUILD) && cpack -B package
	mkdir dist && mv $(BUILD)/package/*.deb dist
	scripts/dist-python dist

demo: all
	@examples/demo $(BUILD)/tally

test-programs:
	@scripts/install-packages build test
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DTALLY_TESTS=ON $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS)

test: test-programs $(VENV)
	$(PYTEST) -m "not long"

test-long: test-programs $(VENV) $(LAKE_VENV)
	@scripts/install-packages java
	.venv/bin/python -m pip install --quiet --disable-pip-version-check -r requirements-long.txt
	$(PYTEST)
	$(MAKE) test-sanitized

# Up to GCC 13, ASan now and then mistakes the size of a loaded library's thread-local storage, and its leak check crashes.
test-sanitized:
	ASAN_OPTIONS=handle_sigill=1:intercept_tls_get_addr=0 $(MAKE) test BUILD=build-asan \
	    CMAKE_FLAGS="$(CMAKE_FLAGS) -DCMAKE_BUILD_TYPE=Sanitized -DTALLY_SANITIZE=address,undefined"

fuzz: $(VENV)
	@scripts/install-packages build fuzz
	cmake -S . -B build-fuzz -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Sanitized \
	    -DTALLY_SANITIZE=address,undefined -DTALLY_FUZZ=ON
	cmake --build build-fuzz -j $(JOBS) --target fuzzer
	@scripts/fuzz build-fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

# Clang's counters go in one file, where GCC's would take hundreds for each process that the tests start.
coverage:
	@scripts/install-packages fuzz
	rm -rf build-coverage/counts
	LLVM_PROFILE_FILE=$(CURDIR)/build-coverage/counts/%2m.profraw $(MAKE) test BUILD=build-coverage \
	    CMAKE_FLAGS="-DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Sanitized -DTALLY_COVERAGE=ON"
	@scripts/coverage build-coverage

lint:
	@scripts/install-packages build test lint python
	@$(MAKE) --no-print-directory -k -j 2 lint-c lint-python

lint-c:
	cmake -S . -B build-lint -G Ninja --log-level=WARNING -DTALLY_TESTS=ON -DCMAKE_BUILD_TYPE=Debug
	@clang-format --dry-run --Werror $(C_FILES)
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(JOBS) -n 1 clang-tidy -p build-lint --quiet

lint-python: $(VENV)
	.venv/bin/python scripts/check_layers.py
	.venv/bin/ruff format --check .
	.venv/bin/ruff check .
	.venv/bin/mypy

format: $(VENV)
	@scripts/install-packages lint
	@clang-format -i $(C_FILES)
	.venv/bin/ruff check --select I --fix .
	.venv/bin/ruff format .

bench: test-programs $(VENV) $(LAKE_VENV)
	@scripts/install-packages java
	.venv/bin/python -m pip install --quiet --disable-pip-version-check -r requirements-bench.txt
	.venv/bin/python bench/run.py
	.venv/bin/python bench/chart.py
	.venv/bin/python bench/layouts.py
	.venv/bin/python bench/stop.py
	.venv/bin/python bench/arrow_exchange.py
	.venv/bin/python bench/lakes.py
	.venv/bin/python bench/remote.py
	.venv/bin/python tests/python/isolated.py .venv/bin/python bench/cluster.py
	cmake --build $(BUILD) --target small_query && $(BUILD)/small_query
	.venv/bin/python bench/postgres.py

clean:
	rm -rf build build-*/ dist

$(VENV): requirements-dev.txt
	@scripts/install-packages python
	python3 -m venv .venv
	.venv/bin/python -m pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	touch $@

$(LAKE_VENV): requirements-lakes.txt
	@scripts/install-packages python
	python3 -m venv .venv-lakes
	.venv-lakes/bin/python -m pip install --quiet --disable-pip-version-check -r requirements-lakes.txt
	touch $@
