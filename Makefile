# make          builds target/release/libweftcl.so and target/release/weftcl
# make demo     renders a picture through the system's loader
# make test     runs every test, on the dev profile, which verifies the IR after each pass
# make lint     runs rustfmt, clippy, ruff and mypy
# make wheel    builds the Python package into dist/; `make deb` builds Debian's, and `make test-dist` tests both
# make test-aarch64   builds for AArch64, and runs the compiler's tests under qemu
# make bench    times WeftCL beside Intel's runtime and PoCL; `make bench-all` prints every table
#
# Each installs the Debian packages that it lacks. PROFILE=dev or PROFILE=release chooses the other build.

PROFILE = release
test: PROFILE = dev
CARGO ?= cargo
CFLAGS ?= -O2 -Wall -Wextra
CACHE = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)
PEERS ?= $(CACHE)/weftcl-peers
TOOLCHAINS ?= $(CACHE)/weftcl-toolchains

OUT = target/$(PROFILE:dev=debug)
LIBRARY = $(CURDIR)/$(OUT)/libweftcl.so
VENV = target/venv
PACKAGING = target/packaging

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

.PHONY: build demo test lint bench bench-all portable wheel deb test-dist test-aarch64 build-packages test-packages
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

# Packages are linked against an old glibc, so that they run on it and on every later one.
GLIBC = 2.17
ARCH = $(shell uname -m)
SYSROOT_ENV = $(TOOLCHAINS)/glibc-$(GLIBC)
SYSROOT = $(SYSROOT_ENV)/$(ARCH)-conda-linux-gnu/sysroot
# Only the system's libgcc_s, which is not shipped, is left with symbols that the old glibc lacks.
PORTABLE = -Lnative=$(SYSROOT)/usr/lib64 $(addprefix -Clink-arg=,--sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib64 \
	-Wl$(comma)-z$(comma)defs -Wl$(comma)--allow-shlib-undefined)
comma = ,

portable: build-packages $(SYSROOT) $(PACKAGING)/ready
	$(CC) $(CFLAGS) -fPIC -c packaging/old_glibc.c -o target/old_glibc.o
	$(AR) rcs target/libold_glibc.a target/old_glibc.o
	$(CARGO) rustc -p weft-icd --profile $(PROFILE) -- $(PORTABLE) -Lnative=target -lstatic:+whole-archive=old_glibc
	$(CARGO) rustc -p weft-cli --profile $(PROFILE) -- $(PORTABLE)
	$(PACKAGING)/bin/python packaging/notices.py $(OUT)/THIRD-PARTY-NOTICES.txt

wheel: portable
	rm -rf target/wheel dist/*.whl
	WEFTCL_BUILT=$(OUT) $(PACKAGING)/bin/hatchling build --target wheel --directory target/wheel
	PATH="$(CURDIR)/$(PACKAGING)/bin:$$PATH" auditwheel repair --plat manylinux_$(subst .,_,$(GLIBC))_$(ARCH) --only-plat \
		--wheel-dir dist target/wheel/*.whl

deb: portable
	rm -f dist/*.deb
	packaging/deb.sh $(OUT) dist $(GLIBC)

test-dist: wheel deb $(VENV)/ready
	WEFTCL_LIBRARY="$(LIBRARY)" WEFTCL_SYSROOT="$(SYSROOT)" $(VENV)/bin/pytest tests/dist

$(SYSROOT):
	$(conda) $(SYSROOT_ENV) sysroot_linux-$(ARCH:x86_64=64)=$(GLIBC) libgcc

$(PACKAGING)/ready: packaging/requirements.txt
	$(call install,python3-venv)
	python3 -m venv $(PACKAGING)
	$(PACKAGING)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

AARCH64 = tests/aarch64.sh $(TOOLCHAINS)/aarch64 $(CARGO)
KERNEL_TEST = $(AARCH64) run --bin kernel-test --

test-aarch64: build-packages
	$(call install,g++-aarch64-linux-gnu qemu-user)
	$(AARCH64) build --workspace
	$(AARCH64) test -p weft-llvm
	$(KERNEL_TEST) run tests/kernels --only neon
	$(KERNEL_TEST) run tests/kernels --device
	$(KERNEL_TEST) random 0..100 --budget 1500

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
	$(BENCH_PYTHON) bench/yardstick.py kernels $(CONTENDERS) --workloads bench/workloads/assorted
	$(BENCH_PYTHON) bench/yardstick.py kernels $(CONTENDERS) --workloads bench/builtins_workloads.py
	$(BENCH_PYTHON) bench/yardstick.py kernels $(CONTENDERS) --workloads bench/sampling_workloads.py
	$(BENCH_PYTHON) bench/yardstick.py build $(CONTENDERS) --spirv
	$(BENCH_PYTHON) bench/host.py latency $(CONTENDERS)
	$(BENCH_PYTHON) bench/host.py transfers $(CONTENDERS)
	$(BENCH_PYTHON) bench/host.py objects $(CONTENDERS)

# Solved in one environment, the peers get an older Intel runtime.
conda = $(if $(shell command -v micromamba),,$(error This needs packages from conda-forge: install micromamba first))micromamba create -y -c conda-forge -p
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
