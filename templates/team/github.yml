name: Postil

on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  memories:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install Postil
        # The address stands here, since a pull request from a fork gets no variables.
        run: |
          python -m pip install "{{install}}"
      - name: Check the memories
        run: postil check --format github
