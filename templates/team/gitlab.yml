memories:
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
  script:
    - python -m pip install "{{install}}"
    - postil check --format gitlab > gl-code-quality-report.json || true
    - postil check
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
