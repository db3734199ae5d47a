# A counter gate on a runner without a GPU. Add it to .gitlab-ci.yml, and put your own program in place of
# brighten.hip.
counters:
  image: debian:12
  variables:
    HIP_PLATFORM: amd
    GIT_SUBMODULE_STRATEGY: normal
  before_script:
    - apt-get update
    - >
      apt-get install -y --no-install-recommends build-essential python3-venv
      hipcc libamdhip64-dev libhsa-runtime-dev rocm-device-libs
    - python3 -m venv /opt/tools
    - . /opt/tools/bin/activate
    - pip install ./third_party/rocprofpy # wherever your checkout or wheel is
  script:
    - hipcc --offload-arch=gfx90a -O2 -gline-tables-only brighten.hip -o brighten
    - >
      rocprofpy run --device virtual:gfx90a --preset verdict --by-line --runtime-trace --require-kernels
      -f html sarif -d profile -o run -- ./brighten
    - rocprofpy check profile --baseline baseline.json --budget budget.toml --junit counters.xml
  artifacts:
    when: always
    paths: [profile/run_results.html, profile/run_results.sarif]
    reports:
      junit: counters.xml
