# Fails a merge request that makes a memory doubtful, and tells its reviewer which memories it concerns.
postil:
  stage: test
  needs: []
  image: python:3.13
  inherit:
    default: [tags]
  interruptible: true
  timeout: 10 minutes
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # GitLab shows a merge request's report only once the target branch has one too.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0" # History shows how code has changed since it was pinned.
  script:
    - python -m pip install "{{install}}"
    # Only merged results and merge trains have the first of these.
    - BASE="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-HEAD}}"
    - REPORT="$(postil check --base "$BASE" --format gitlab || true)"
    - postil check --base "$BASE" || FAILED=1
    # Written last, so that no check counts it as a change.
    - printf '%s\n' "$REPORT" > gl-code-quality-report.json
    - test -z "$FAILED"
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
