name: nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  actions: read
  contents: read

defaults:
  run:
    shell: bash

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        env:
          [jax0.4.31, jax0.4.35, jax0.4.38, jax0.5.3, jax0.6.2, jax0.7.2, jax0.8.3, jax0.9.2, jax0.10.2,
           jax0.11.2, jax0.12.1, jax0.12.1-cuda]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install tox
      - run: tox -e ${{ matrix.env }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: results-${{ matrix.env }}
          path: reports/${{ matrix.env }}
          if-no-files-found: error

  aimed-faults:
    # Each law that no release breaks must still fail under the fault that is aimed at it.
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install -c .ci/constraints.txt .
      - run: python benchmarks/aimed/check.py

  jax-nightly:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    env:
      # The default is the index that JAX's installation guide gives for automation.
      NIGHTLY_INDEX: ${{ vars.JAX_NIGHTLY_INDEX || 'https://us-python.pkg.dev/ml-oss-artifacts-published/jax-public-nightly-artifacts-registry/simple/' }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install JAX's nightly wheels
        run: |
          pip install .
          pip install --upgrade --pre jax jaxlib --extra-index-url "$NIGHTLY_INDEX"
          python -c 'import jax; assert ".dev" in jax.__version__, f"{jax.__version__} is no nightly"'
      - run: jaxconform run -n auto --report_dir=reports/jax-nightly
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: results-jax-nightly
          path: reports/jax-nightly
          if-no-files-found: error

  hunt:
    # The seed is fresh each night. The job fails on what the ledger lacks, and keeps a script for it.
    runs-on: ubuntu-latest
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install --upgrade . jax
      - run: jaxconform hunt --out found --minutes=60
      - if: ${{ !cancelled() }}
        run: cat found/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: hunt
          path: found
          if-no-files-found: error

  gpu:
    # Set this repository variable to the label of a runner with an NVIDIA GPU.
    if: vars.GPU_RUNNER != ''
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install --upgrade . "jax[$EXTRA]"
        env:
          EXTRA: ${{ vars.GPU_EXTRA || 'cuda12' }}
      - run: jaxconform run -n auto --jax_test_dut=gpu --report_dir=reports/gpu
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: results-gpu
          path: reports/gpu
          if-no-files-found: error

  compare:
    needs: [release, jax-nightly, gpu]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install .
      - uses: actions/download-artifact@v8
        with:
          pattern: results-*
          path: new
      - name: Fetch the results of the last run
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          last=$(gh run list --workflow nightly.yml --branch "$GITHUB_REF_NAME" --status completed --limit 20 \
            --json databaseId,conclusion --jq 'map(select(.conclusion != "cancelled"))[0].databaseId // empty')
          if [ -z "$last" ] || ! gh run download "$last" --pattern 'results-*' --dir old; then
            echo "There are no earlier results to compare with." >> "$GITHUB_STEP_SUMMARY"
          fi
      - name: Compare each job with its last run
        run: |
          shopt -s nullglob
          status=0
          for old in old/results-*; do
            job=${old#old/}
            echo "# $job" >> "$GITHUB_STEP_SUMMARY"
            if ! grep -qs '"outcome": "passed"' "$old/results.json"; then
              echo "Its last run executed nothing to compare with." >> "$GITHUB_STEP_SUMMARY"
              continue
            fi
            jaxconform compare --markdown "$old" "new/$job" >> "$GITHUB_STEP_SUMMARY" 2>&1 || status=1
          done
          exit "$status"
      - name: Build the grid
        if: ${{ !cancelled() }}
        run: |
          for job in jax-nightly gpu; do
            if [ -e "new/results-$job/summary.md" ]; then
              { echo "# $job"; cat "new/results-$job/summary.md"; } >> "$GITHUB_STEP_SUMMARY"
            fi
          done
          jaxconform report new/results-*/results.json --out grid
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: grid
          path: grid/index.html
