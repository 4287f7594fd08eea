# make          builds target/release/libweftcl.so and target/release/weftcl
# make demo     renders a picture through the system's loader
# make test     runs every test, on the dev profile, which verifies the IR after each pass
# make lint     runs rustfmt, clippy, ruff and mypy
# make bench    times WeftCL beside Intel's runtime and PoCL; `make bench-all` prints every table
#
# Each installs the Debian packages that it lacks. PROFILE=dev or PROFILE=release chooses the other build.

PROFILE = release
test: PROFILE = dev
CARGO ?= cargo
CFLAGS ?= -O2 -Wall -Wextra
PEERS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/weftcl-peers

OUT = target/$(PROFILE:dev=debug)
LIBRARY = $(CURDIR)/$(OUT)/libweftcl.so
VENV = target/venv

BUILD_PACKAGES = build-essential llvm-22-dev libpolly-22-dev libzstd-dev zlib1g-dev ocl-icd-opencl-dev
DEMO_PACKAGES = libpng-dev
TEST_PACKAGES = $(DEMO_PACKAGES) clang-22 clinfo spirv-tools python3-venv
# Only its assembler is used, so the rest of the CUDA toolkit is left out.
PTXAS_PACKAGE = "nvidia-cuda-nvcc~=13.0"

SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
missing = $(strip $(foreach name,$(1),$(if $(filter ii,$(shell dpkg-query -Wf '$${db:Status-Abbrev}' $(name) 2>/dev/null)),,$(name))))
APT = $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get -q
# Without Debian's tools, installing the equivalents is left to the user.
install = $(if $(and $(shell command -v apt-get),$(call missing,$(1))),$(APT) update && $(APT) install -y --no-install-recommends $(call missing,$(1)))

.PHONY: build demo test lint bench bench-all build-packages test-packages
.NOTPARALLEL:

BUILD = $(CARGO) build --workspace --profile $(PROFILE)

build: build-packages
	$(BUILD)

demo: build
	$(call install,$(DEMO_PACKAGES))
	$(CC) $(CFLAGS) examples/mandelbrot/mandelbrot.c -lOpenCL -lpng -o target/mandelbrot
	$(OUT)/weftcl run -- target/mandelbrot examples/mandelbrot/mandelbrot.cl target/mandelbrot.png

test: build-packages test-packages $(VENV)/ready
	$(BUILD)
	PTXAS="$$(echo "$(CURDIR)"/$(VENV)/lib/*/site-packages/nvidia/*/bin/ptxas)" $(CARGO) test --workspace --profile $(PROFILE)
	WEFTCL_LIBRARY="$(LIBRARY)" $(VENV)/bin/pytest

lint: build-packages $(VENV)/ready
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets -- -D warnings
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy

# Intel's runtime finds its own libraries only under the Python of its environment.
BENCH_PYTHON = $(PEERS)/intel/bin/python
INTEL = $(PEERS)/intel/lib/intel-ocl-cpu/libintelocl.so
POCL = $(PEERS)/pocl/lib/libpocl.so.2
CONTENDERS = "weftcl=$(LIBRARY)" intel=$(INTEL) pocl=$(POCL)

bench: $(INTEL) $(POCL) build
	$(BENCH_PYTHON) bench/yardstick.py kernels $(CONTENDERS)
	$(BENCH_PYTHON) bench/yardstick.py build $(CONTENDERS)

bench-all: bench test-packages
	$(BENCH_PYTHON) bench/yardstick.py kernels $(CONTENDERS) --workloads bench/workloads/applications
	$(BENCH_PYTHON) bench/yardstick.py kernels $(CONTENDERS) --workloads bench/workloads/textbook
	$(BENCH_PYTHON) bench/yardstick.py kernels $(CONTENDERS) --workloads bench/workloads/everyday
	$(BENCH_PYTHON) bench/yardstick.py kernels $(CONTENDERS) --workloads bench/builtins_workloads.py
	$(BENCH_PYTHON) bench/yardstick.py kernels $(CONTENDERS) --workloads bench/sampling_workloads.py
	$(BENCH_PYTHON) bench/yardstick.py build $(CONTENDERS) --spirv
	$(BENCH_PYTHON) bench/host.py latency $(CONTENDERS)
	$(BENCH_PYTHON) bench/host.py transfers $(CONTENDERS)
	$(BENCH_PYTHON) bench/host.py objects $(CONTENDERS)

# Solved in one environment, the peers get an older Intel runtime.
conda = $(if $(shell command -v micromamba),,$(error The peers come from conda-forge: install micromamba first))micromamba create -y -c conda-forge -p
$(INTEL):
	$(conda) $(PEERS)/intel python=3.12 pyopencl scipy pytest mako intel-opencl-rt=2026.2
$(POCL):
	$(conda) $(PEERS)/pocl pocl-cpu=7.1

build-packages:
	$(call install,$(BUILD_PACKAGES))

test-packages:
	$(call install,$(TEST_PACKAGES))

$(VENV)/ready: tests/requirements.txt | test-packages
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-deps $(PTXAS_PACKAGE)
	touch $@
