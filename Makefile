.PHONY: build test

build:
	@sh scripts/build.sh

test: build
	cargo test --workspace $(if $(filter dev,$(RUNCODE_PROFILE)),,--release --locked)
	nvim --clean -l tests/run.lua
