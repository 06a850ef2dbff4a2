BENCH = cargo bench --bench benches --
SEED = cargo run --release --
ENGINE_TESTS = coverage:: hazards:: nothing_lost:: other_languages:: reruns:: shapes:: shortcuts:: stored:: terpcalc:: units:: web::
PYTHON_SOURCES = src/lang/python/runtime src/benches/python fixtures/railfare docs/examples/recompute.py src/lang/export/browser.py src/jobs/lab/ready
JAVA_SOURCES = src/lang/java/runtime fixtures/parcelpost src/jobs/lab/ready
# In a run, these come from src/os/protocol.rs.
C_MACROS = $(foreach name,GROUPS CONTROL_VARIABLE FORK_SERVER_VARIABLE,-D$(name)='"text"') \
	$(foreach name,SLOT BUDGET STEPS PATH,-D$(name)=0) $(foreach name,CONTROL_WORDS ENTRIES REQUEST_BYTES,-D$(name)=8)
CODENARC = target/codenarc
MAVEN_COPY = mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy
MACOS = $(CURDIR)/target/macos

.PHONY: $(shell sed -n 's/^\([a-z-]*\):.*\#\#.*/\1/p' Makefile)

help: ## List these targets
	@grep -h '^[a-z-]*:.*##' Makefile | sed 's/:.*## /\t/' | expand -t 16

demo: ## Run the main job on the built-in calculator
	cargo run --release -- --app terpcalc --count 20

test: ## Run the tests
	cargo test

slow: ## Run the tests that need another toolchain or tool (.ci/run installs them), and the manual's commands
	cargo test --test command -- --ignored

portable: ## Run the tests of the engines without the speed-ups for Linux
	SEED_PORTABLE=1 cargo test --test command -- $(ENGINE_TESTS)
	SEED_PORTABLE=1 cargo test --test command -- --ignored python::engines::hangs java::engines::a_runaway

macos: ## Check that all of it compiles for macOS; needs micromamba and pip
	test -d $(MACOS) || micromamba create -y -q -p $(MACOS) -c conda-forge rust=1.96 rust-std-aarch64-apple-darwin
	test -d $(MACOS)/zig || python3 -m pip install -q --target $(MACOS)/zig ziglang
	PATH=$(MACOS)/bin:$$PATH CRATE_CC_NO_DEFAULTS=1 \
	CC_aarch64_apple_darwin="$(MACOS)/zig/ziglang/zig cc -target aarch64-macos" \
	AR_aarch64_apple_darwin="$(MACOS)/zig/ziglang/zig ar" \
	cargo check --locked --lib --bins --examples --target aarch64-apple-darwin --target-dir $(MACOS)/target

ci: ## Install what the checks need, and run them all
	.ci/run

classes: ## Write the manual's table of fault classes
	UPDATE=1 cargo test --lib the_manual_has

# Git keeps their results but not their stores, without which seed would not write over them.
reports: ## Repeat both papers on the built-in subjects; takes about half an hour of CPU
	mkdir -p reports/thakor/seed-store reports/uniqueness/seed-store
	$(SEED) study reports/thakor.toml
	$(SEED) study reports/uniqueness.toml

replication: ## Repeat both papers on twelve published libraries; needs Maven and pip, and 22 minutes of CPU
	mkdir -p reports/libraries/seed-store
	$(SEED) study reports/libraries.toml

lint: ## Check formatting and lints
	cargo fmt --check
	cargo clippy --all-targets -- -D warnings

lint-python: ## Check the Python sources; needs ruff, mypy and pytest
	ruff format --no-cache --check $(PYTHON_SOURCES)
	ruff check --no-cache $(PYTHON_SOURCES)
	mypy --strict --ignore-missing-imports --cache-dir target/mypy $(PYTHON_SOURCES)

lint-php: ## Check the PHP sources; needs php-codesniffer
	for file in src/lang/php/runtime/*.php docs/examples/phpsysinfo/*.php; do php -l $$file || exit; done
	phpcs --standard=PSR12 src/lang/php/runtime docs/examples/phpsysinfo/lcov.php

lint-c: ## Check the C sources; needs cppcheck
	$(CC) -std=gnu11 -Wall -Wextra -Werror -fsyntax-only $(C_MACROS) src/lang/c/runtime/seed.c
	cppcheck --quiet --error-exitcode=1 --enable=warning,portability -D__GLIBC__ $(C_MACROS) src/lang/c/runtime/seed.c

lint-java: $(CODENARC)/lib ## Check the Java and Gradle sources; needs checkstyle, Maven and Debian's junit5
	checkstyle -c .checkstyle.xml $(JAVA_SOURCES)
	javac -Xlint:all,-path,-classfile -Werror -proc:none -d target/lint-java $(addsuffix /*.java,$(JAVA_SOURCES)) \
		-cp "/usr/share/java/*:$$(mvn --batch-mode --version | sed -n 's/^Maven home: //p')/lib/*"
	java -cp '$(CODENARC)/lib/*' org.codenarc.CodeNarc -basedir=src/lang/java/runtime -includes='*.gradle' -report=console \
		-rulesetfiles=rulesets/basic.xml,rulesets/braces.xml,rulesets/unused.xml -failOnError=true \
		-maxPriority1Violations=0 -maxPriority2Violations=0 -maxPriority3Violations=0

$(CODENARC)/lib:
	$(MAVEN_COPY) -Dartifact=org.codenarc:CodeNarc:3.7.0-groovy-4.0:pom -DoutputDirectory=$(CODENARC)
	$(MAVEN_COPY)-dependencies --file $(CODENARC)/*.pom -DoutputDirectory=$(abspath $@)
	$(MAVEN_COPY) -Dartifact=org.codenarc:CodeNarc:3.7.0-groovy-4.0 -DoutputDirectory=$@

install: ## Put seed on the PATH
	cargo install --locked --path .

dist: ## Build an archive and a wheel into target/dist, and try both; needs Python with venv
	src/packaging/dist.sh
	src/packaging/check.sh target/dist

run-cost: ## Compare the CPU of two builds of seed on the same work; OLD=path NEW=path
	cargo bench --profile dev --bench benches -- run-cost $(OLD) $(NEW)

covering: ## Compare seed cover with a pict on the PATH; MODELS=folders with sizes.tsv and models
	$(BENCH) covering $(MODELS)

covering-large: ## The same for gcc.pict and apache.pict at strength 3
	$(BENCH) covering-large $(MODELS)

engines: ## Compare both engines on every fault of terpcalc
	$(BENCH) engines

published: ## Check verdicts and cost on three published crates; ONLY=name picks some
	$(BENCH) published $(ONLY)

crates: ## Judge and audit fifteen published crates; ONLY=name picks some
	$(BENCH) crates $(ONLY)

stryker: ## Validate mutation-report.json against its schema; needs npm
	$(BENCH) stryker

operators: ## Run seed on its own operators, with the unit tests as the pool
	$(BENCH) operators

phpsysinfo: ## Run the OU study on Debian's phpsysinfo (ONLY=errors or generated); needs php-cli, php-xml, php-mbstring, php-xdebug, iproute2
	$(BENCH) phpsysinfo $(ONLY)

large-pool: ## Measure seed analyze on pools of 72,674 and 726,740 pages; needs 9 GB of disk
	$(BENCH) large-pool

bench: ## Compare with cargo-mutants, cargo-gamma, mutmut, cosmic-ray and PIT, and measure scaling; ONLY=name picks some
	$(BENCH) peers $(ONLY)
	$(BENCH) python $(ONLY)
	$(BENCH) java $(ONLY)
	$(BENCH) scaling

floor: ## Measure what is left of a run on Rust if all that could be saved were free; ONLY=name picks some
	$(BENCH) floor $(ONLY)

bench-python: ## The part of bench that is about Python
	$(BENCH) python $(ONLY)

python-verdicts: ## Compare 300 verdicts on published Python projects with patch and pytest
	$(BENCH) python-verdicts $(ONLY)

bench-java: ## The part of bench that is about Java; needs a JDK and Maven
	$(BENCH) java $(ONLY)

java-verdicts: ## Compare 300 verdicts on published Java projects with patch and Maven
	$(BENCH) java-verdicts $(ONLY)

c-verdicts: ## Compare 100 verdicts on Debian's source of cJSON with patch and CTest; needs CMake and dpkg-dev
	$(BENCH) c-verdicts

php-verdicts: ## Compare 100 verdicts on Debian's source of doctrine/inflector with patch and PHPUnit; needs composer and dpkg-dev
	$(BENCH) php-verdicts

suggest: ## Measure --prove and seed suggest on published projects; ONLY=name picks some
	$(BENCH) suggest $(ONLY)

new-outputs: ## Compare rows that are chosen for their outputs with random rows
	$(BENCH) new-outputs $(ONLY)

missed-mutants: ## Find the functions in which only cargo-mutants, which must be installed, finds a gap
	$(BENCH) missed-mutants $(ONLY)

studies: ## Measure a study of 30 seeds against --count all; ONLY=subject picks some
	$(BENCH) studies $(ONLY)

grading: ## Grade classes of 150, and compare with plain JUnit runs; needs a JDK, junit5 and pytest; ONLY=tables, java, python, rust or cost
	$(BENCH) grading $(ONLY)

slurm: ## Cancel and resume a study on a two-node Slurm; needs slurmctld, slurmd, slurm-client, munge
	$(BENCH) slurm
