TRIAL = cargo bench --bench trials --

.PHONY: help demo test java lint install engines published crates stryker operators covering covering-large \
	phpsysinfo large-pool

help: ## List these targets
	@grep -h '^[a-z-]*:.*##' Makefile | sed 's/:.*## /\t/' | expand -t 14

demo: ## Run the main job on the built-in calculator
	cargo run --release -- --app terpcalc --count 20

test: ## Run the tests
	cargo test

java: ## Run the tests that need a JDK and Debian's junit5
	cargo test --test command -- --ignored java

lint: ## Check formatting and lints
	cargo fmt --check
	cargo clippy --all-targets -- -D warnings

install: ## Put seed on the PATH
	cargo install --locked --path .

covering: ## Compare seed cover with a pict on the PATH; MODELS=folders with sizes.tsv and models
	$(TRIAL) covering $(MODELS)

covering-large: ## The same for gcc.pict and apache.pict at strength 3
	$(TRIAL) covering-large $(MODELS)

engines: ## Compare both engines on every fault of terpcalc
	$(TRIAL) engines

published: ## Check verdicts and cost on three published crates; ONLY=name picks some
	$(TRIAL) published $(ONLY)

crates: ## Judge and audit fifteen published crates; ONLY=name picks some
	$(TRIAL) crates $(ONLY)

stryker: ## Validate mutation-report.json against its schema; needs npm
	$(TRIAL) stryker

operators: ## Run seed on its own operators, with the unit tests as the pool
	$(TRIAL) operators

phpsysinfo: ## Run the OU study on Debian's phpsysinfo; needs php-cli, php-xml, php-mbstring, php-xdebug
	$(TRIAL) phpsysinfo

large-pool: ## Measure seed analyze on pools of 72,674 and 726,740 pages; needs 9 GB of disk
	$(TRIAL) large-pool
