name: seed
on: pull_request

permissions:
  contents: read
  security-events: write

jobs:
  seed:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0

      # The program, the built dependencies, and the verdicts of earlier pushes.
      - uses: actions/cache@v4
        with:
          path: |
            ~/.local/seed
            ~/.cache/seed
            reports/ci/seed-store
          key: seed-${{ hashFiles('**/Cargo.lock') }}-${{ github.sha }}
          restore-keys: |
            seed-${{ hashFiles('**/Cargo.lock') }}-
            seed-

      - run: cargo install --locked --root ~/.local/seed --git "$SEED_GIT"
        env:
          SEED_GIT: ${{ vars.SEED_GIT }}

      - run: >-
          ~/.local/seed/bin/seed --in-diff "origin/$GITHUB_BASE_REF" --classes all --first-kill
          --time 15m --baseline seed-baseline.toml --out reports/ci

      - if: ${{ !cancelled() && hashFiles('reports/ci/summary.md') != '' }}
        run: cat reports/ci/summary.md >> "$GITHUB_STEP_SUMMARY"

      - if: ${{ !cancelled() && hashFiles('reports/ci/results.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: reports/ci/results.sarif
