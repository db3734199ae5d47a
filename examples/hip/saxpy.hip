// y = a * x + y on the GPU, checked against the host.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

static void check(hipError_t error) {
    if (error == hipSuccess) return;
    std::fprintf(stderr, "HIP error: %s\n", hipGetErrorString(error));
    std::exit(1);
}

__global__ void saxpy(int count, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) y[i] = a * x[i] + y[i];
}

int main() {
    const int count = 1 << 16, block = 256, launches = 3;
    const size_t bytes = count * sizeof(float);
    std::vector<float> x(count), y(count, 1.0f);
    for (int i = 0; i < count; i++) x[i] = i;

    float *device_x, *device_y;
    check(hipMalloc(&device_x, bytes));
    check(hipMalloc(&device_y, bytes));
    check(hipMemcpy(device_x, x.data(), bytes, hipMemcpyHostToDevice));
    check(hipMemcpy(device_y, y.data(), bytes, hipMemcpyHostToDevice));
    for (int launch = 0; launch < launches; launch++)
        saxpy<<<count / block, block>>>(count, 2.0f, device_x, device_y);
    check(hipGetLastError());
    check(hipMemcpy(y.data(), device_y, bytes, hipMemcpyDeviceToHost));
    check(hipFree(device_x));
    check(hipFree(device_y));

    for (int i = 0; i < count; i++)
        if (y[i] != 2.0f * launches * i + 1.0f) {
            std::printf("saxpy: element %d is wrong: %g\n", i, y[i]);
            return 1;
        }
    std::printf("saxpy: all %d results are correct\n", count);
}
