# Runs a check for promotion-gate. Copy it to .github/workflows/gate.yml on the protected branch.
#
# Only `check` runs candidate code, and it has no token and no secret. Keep it so: never give it permissions, and
# never let `fetch` or `report` run anything from the candidate or restore a cache.
name: gate
run-name: ${{ inputs.check }} on ${{ inputs.commit }}, attempt ${{ inputs.attempt }}

on:
  workflow_dispatch:
    inputs:
      job: { description: The gate's job, type: string, required: true }
      repository: { description: The repository's name at the gate, type: string, required: true }
      check: { description: The check, type: string, required: true }
      commit: { description: The commit to test, type: string, required: true }
      attempt: { description: Which attempt this is, type: string, required: true }

permissions: {}

env:
  # Set these two here, where a change takes a review. In an input or a variable, a builder could change them.
  GATE_URL: https://gate.example.com
  # What npm is to install: a tarball of promotion-gate, at an address that no builder can write.
  GATE_PACKAGE: https://downloads.example.com/promotion-gate.tgz

  JOB: ${{ inputs.job }}
  REPOSITORY: ${{ inputs.repository }}
  CHECK: ${{ inputs.check }}
  COMMIT: ${{ inputs.commit }}
  ATTEMPT: ${{ inputs.attempt }}

jobs:
  fetch:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      id-token: write
    steps:
      - name: Install the gate
        run: npm install --global --ignore-scripts "$GATE_PACKAGE"
      - name: Fetch the job and its commit
        run: gate ci fetch job --job="$JOB" --repository="$REPOSITORY" --check="$CHECK" --commit="$COMMIT" --attempt="$ATTEMPT"
      - uses: actions/upload-artifact@v4
        with: { name: job, path: job, retention-days: 1, if-no-files-found: error }

  check:
    needs: fetch
    runs-on: ubuntu-24.04
    steps:
      - name: Install the gate
        run: npm install --global --ignore-scripts "$GATE_PACKAGE"
      # The sandbox keeps candidate code from the job's own token, with which it could write this branch's caches.
      - name: Install the sandbox
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap socat ripgrep
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # Set up the check's toolchain here.
      - uses: actions/download-artifact@v4
        with: { name: job, path: job }
      - name: Run the check
        run: gate ci run job result
      - uses: actions/upload-artifact@v4
        with: { name: result, path: result, retention-days: 1, if-no-files-found: error }

  report:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      id-token: write
    steps:
      - name: Install the gate
        run: npm install --global --ignore-scripts "$GATE_PACKAGE"
      - uses: actions/download-artifact@v4
        with: { name: result, path: result }
      - name: Report the result
        run: gate ci report result --repository="$REPOSITORY" --check="$CHECK" --commit="$COMMIT" --attempt="$ATTEMPT"
