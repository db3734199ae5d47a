#include <hip/hip_runtime.h>

template <class Element> __global__ void fill(Element *values) { values[threadIdx.x] = 1; }

int main() {
    _Float16 *values;
    if (hipMalloc(&values, 64 * sizeof *values)) return 1;
    fill<<<1, 64>>>(values);
    return hipDeviceSynchronize();
}
