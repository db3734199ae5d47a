#!/bin/sh
# A slow kernel, the finding, the fix, and the gate failing when the fix is reverted. No GPU is needed.
# Usage: story.sh [NEW_FOLDER], with rocprofpy and hipcc on PATH. The results stay in the folder.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
folder=${1:-$(mktemp -d)/story}
mkdir "$folder"
cd "$folder"

step() { printf '\n== %s\n' "$1"; }
build() { HIP_PLATFORM=amd hipcc --offload-arch=gfx90a -O2 -gline-tables-only -I"$here" "$1" -o "$2"; }
profile() {
    rocprofpy run --device virtual:gfx90a --preset verdict --by-line --runtime-trace -f html -d "$2" -o run \
        -- "./$1" 2>&1
}
gate() { rocprofpy check "$1" --baseline baseline.json --budget "$here/budget.toml" --junit "$1.xml"; }

step "1. The kernel as first written: threadIdx.x walks down a column."
sed '/int column =/s/\.x/.y/g; /int row =/s/\.y/.x/g' "$here/brighten.hip" >by_column.hip
build by_column.hip by_column
profile by_column first

step "2. The fix: threadIdx.x walks along a row."
build "$here/brighten.hip" by_row
profile by_row fixed
rocprofpy diff first fixed

step "3. Keep the gain: save a baseline, to be committed."
rocprofpy check fixed --budget "$here/budget.toml" --save-baseline baseline.json
gate fixed

step "4. A later commit reverts the fix."
profile by_column reverted
status=0
gate reverted || status=$?
echo "The gate exited with $status. The results are in $PWD."
[ "$status" = 1 ]
