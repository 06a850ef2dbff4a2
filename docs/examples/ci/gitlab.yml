seed:
  image: rust:latest
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    # GitLab caches only what is inside the project's folder.
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.seed-cache
  cache:
    key:
      files: [Cargo.lock]
    when: always
    paths: [.seed-cache, reports/ci/seed-store]
  script:
    - mkdir -p .seed-cache
    # seed does not copy a folder with this tag along with the project.
    - touch .seed-cache/CACHEDIR.TAG
    - cargo install --locked --root .seed-cache/program --git "$SEED_GIT"
    - >-
      .seed-cache/program/bin/seed --in-diff "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --classes all --first-kill
      --time 15m --baseline seed-baseline.toml --out reports/ci
  artifacts:
    when: always
    expose_as: Undetected faults
    paths: [reports/ci/summary.md, reports/ci/report.html, reports/ci/results.sarif]
