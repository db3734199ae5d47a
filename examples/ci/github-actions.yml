# A counter gate on a runner without a GPU. Save it as .github/workflows/counters.yml, and put your own
# program in place of brighten.hip.
name: GPU counters
on: [push, pull_request]

jobs:
  counters:
    runs-on: ubuntu-latest
    container: debian:12
    permissions:
      contents: read
      security-events: write # to put findings on their lines
    env:
      HIP_PLATFORM: amd
    steps:
      - name: Install ROCm
        run: |
          apt-get update
          apt-get install -y --no-install-recommends build-essential ca-certificates git python3-venv \
            hipcc libamdhip64-dev libhsa-runtime-dev rocm-device-libs
      - uses: actions/checkout@v4
        with:
          submodules: true
      - name: Install rocprofpy
        run: |
          python3 -m venv /opt/tools
          /opt/tools/bin/pip install ./third_party/rocprofpy # wherever your checkout or wheel is
          echo /opt/tools/bin >> "$GITHUB_PATH"
      - name: Build
        run: hipcc --offload-arch=gfx90a -O2 -gline-tables-only brighten.hip -o brighten
      - name: Profile
        run: >
          rocprofpy run --device virtual:gfx90a --preset verdict --by-line --runtime-trace --require-kernels
          -f html sarif -d profile -o run -- ./brighten
      - name: Show the findings in the pull request
        uses: github/codeql-action/upload-sarif@v3
        continue-on-error: true # a private repository needs code scanning turned on
        with:
          sarif_file: profile/run_results.sarif
      - name: Check
        run: >
          rocprofpy check profile --baseline baseline.json --budget budget.toml
          --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: profile
          path: profile/run_results.html
