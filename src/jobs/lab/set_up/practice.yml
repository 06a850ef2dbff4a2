# Tries the work in this repository on the practice faults. The graded faults are not here.
name: Practice
on: [push, workflow_dispatch]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: sh .seed-lab/setup.sh
      - run: seed lab check . --hint line
