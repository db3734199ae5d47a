// One empty kernel, named by -DNAME=...
#include <hip/hip_runtime.h>

extern "C" __global__ void NAME() {}
