# A night of fuzzing on GitHub Actions. Copy this file into .github/workflows/ of a repository that holds tosafuzz.
name: Nightly fuzzing

on:
  schedule:
    - cron: "17 22 * * *"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  campaign:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: faults
          key: tosafuzz-faults-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: tosafuzz-faults-
      - name: Fuzz
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        # The run's id is the same for every shard, and new each night. Findings fail the merge job, not this one.
        run: |
          ./run --config ci/nightly.json --target vela --store faults --known corpora --seed "$GITHUB_RUN_ID" \
            --shard "$SHARD/$SHARDS" --out "shards/shard-$SHARD" || [[ $? -eq 1 ]]
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shards/
          overwrite: true

  merge:
    needs: campaign
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      # A cache cannot be changed, so each night saves its own, and restores the latest.
      - uses: actions/cache/restore@v4
        with:
          path: faults
          key: tosafuzz-faults-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: tosafuzz-faults-
      - name: Merge
        run: |
          source cmake/setup.sh
          build tosafuzz
          build/bin/tosafuzz faults import corpora --store faults >/dev/null
          build/bin/tosafuzz report shards --out merged --store faults
      - uses: actions/cache/save@v4
        if: ${{ always() && hashFiles('faults/store.db') != '' }}
        with:
          path: faults
          key: tosafuzz-faults-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Summarise
        if: always()
        run: if [[ -f merged/summary.md ]]; then cat merged/summary.md >>"$GITHUB_STEP_SUMMARY"; fi
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: merged
          path: merged/
          overwrite: true
      # GitHub drops a cache that is not used for a week.
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: faults
          path: faults
          overwrite: true

  libfuzzer:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        target: [bench, c_array, checkpoint, commands, crash_report, dashboard, declaration, description, fast_weights,
                 finding, flexbuffer, history, labels, limits, mlir, network, npy, npz, pickle, pipeline, pte,
                 samples, settings, summary, system, tensor, text, tflite, tosa, weights]
    steps:
      - uses: actions/checkout@v4
      - name: Fuzz
        env:
          TARGET: ${{ matrix.target }}
        run: fuzz/libfuzzer "$TARGET" -max_total_time=3600
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: libfuzzer-${{ matrix.target }}
          path: build-sanitize/corpus/${{ matrix.target }}[-.]*
          overwrite: true
