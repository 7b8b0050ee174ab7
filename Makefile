# Tools that are missing go into this cache, and nothing is installed twice.
export TEXTONIC_CACHE ?= $(HOME)/.cache/textonic
export PATH := $(TEXTONIC_CACHE)/toolchain/bin:$(TEXTONIC_CACHE)/cargo/bin:$(PATH)
# Through a shell, because some versions of make look commands up in the PATH that they started with.
SHELL := /usr/bin/env sh

WASM := --locked --target wasm32-unknown-unknown --no-default-features
PYTHON := $(TEXTONIC_CACHE)/python/bin
export TRUNK_SKIP_VERSION_CHECK := true
PORT ?= 8080

.PHONY: serve dist cli weights test lint test-engine test-wasm test-browser bench web-tools test-tools wasm

# In pieces that a rebuild can reuse. The page's own code then takes about twice as long to run.
serve: export CARGO_PROFILE_PAGE_LTO := off
serve: export CARGO_PROFILE_PAGE_CODEGEN_UNITS := 256
serve: export CARGO_PROFILE_PAGE_INCREMENTAL := true
serve: wasm
	-$(MAKE) weights
	trunk serve --port $(PORT)

dist: wasm weights
	trunk build

cli:
	scripts/tools.sh rust
	cargo build --locked --release

# From the model hub, or from the file that WEIGHTS names.
weights: cli
	target/release/textonic weights --output target/weights $(if $(WEIGHTS),--weights "$(WEIGHTS)")

test: lint test-engine test-wasm test-browser

lint: test-tools dist
	cargo fmt --check
	cargo clippy --locked --all-targets -- --deny warnings
	cargo clippy $(WASM) --features app,api --bins --tests -- --deny warnings
	npx eslint .
	npx tsc
	npx prettier --check .
	$(PYTHON)/ruff check benches
	$(PYTHON)/mypy --cache-dir target/mypy benches
	shellcheck scripts/*.sh .ci/run benches/run

test-engine: test-tools weights
	cargo test --locked

# In release wasm, where the compiler's SIMD differs from the native one, and sizes have 32 bits.
test-wasm: test-tools
	cargo test $(WASM) --release --test simd --test formats

test-browser: test-tools dist cli
	npx playwright test

bench: test-tools dist cli
	benches/run $(CASES)

# Unlike Trunk, this builds two binaries at once.
wasm: web-tools
	cargo build $(WASM) --features worker,api --profile web --bin worker --bin api
	cargo build $(WASM) --features app --profile page --bin app

web-tools:
	scripts/tools.sh web

test-tools: web-tools
	scripts/tools.sh browsers
