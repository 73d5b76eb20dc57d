# Fails a pull request that makes a memory doubtful, and tells its reviewer which memories it concerns.
name: Postil

on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  postil:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    env:
      # A pull request is checked out as a merge, whose first parent is the target branch.
      # A merge queue is compared with that branch too, so that what an earlier entry broke is no old drift.
      BASE: ${{ github.event.merge_group.base_ref || 'HEAD^1' }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # History shows how code has changed since it was pinned.
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install Postil
        id: install
        run: |
          python -m pip install "{{install}}"
      - name: Check the memories
        run: postil check --base "${BASE#refs/heads/}" --format github
      - name: Write the reviewer's summary
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: postil check --base "${BASE#refs/heads/}" --format markdown >> "$GITHUB_STEP_SUMMARY" || true
