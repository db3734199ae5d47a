// Seven copies, two memsets and four kernels on two streams. Each argument names a ROCTx range around the
// kernels, and the first of these is never closed.
#include <dlfcn.h>
#include <hip/hip_runtime.h>

#include <algorithm>
#include <vector>

#define CHECK(call) \
    if ((call) != hipSuccess) return __LINE__

__global__ void saxpy(int count, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) y[i] += a * x[i];
}

int main(int words, char **word) {
    const int count = 65536, used = 1024, bytes = count * sizeof(float);
    std::vector<float> ones(count, 1), back(count);
    float *x, *y[2];
    hipStream_t streams[2];
    CHECK(hipMalloc(&x, bytes));
    CHECK(hipMemcpy(x, ones.data(), bytes, hipMemcpyHostToDevice));
    CHECK(hipMemcpy(back.data(), x, bytes, hipMemcpyDeviceToHost));
    for (int n = 0; n < 2; n++) {
        CHECK(hipStreamCreate(&streams[n]));
        CHECK(hipMalloc(&y[n], bytes));
        CHECK(hipMemcpy(y[n], ones.data(), bytes, hipMemcpyHostToDevice));
        CHECK(hipMemset(y[n], 0, used * sizeof(float)));
    }
    CHECK(hipMemcpy(back.data(), y[1], bytes, hipMemcpyDeviceToHost));

    auto push = (int (*)(const char *))dlsym(RTLD_DEFAULT, "roctxRangePushA");
    auto pop = (int (*)())dlsym(RTLD_DEFAULT, "roctxRangePop");
    for (int n = 1; n < words; n++) push(word[n]);
    for (int n = 0; n < 4; n++) {
        saxpy<<<used / 256, 256, 0, streams[n % 2]>>>(used, 2, x, y[n % 2]);
        CHECK(hipGetLastError());
    }
    for (int n = 2; n < words; n++) pop();

    for (int n = 0; n < 2; n++) {
        CHECK(hipStreamSynchronize(streams[n]));
        CHECK(hipMemcpy(back.data(), y[n], bytes, hipMemcpyDeviceToHost));
        if (std::count(back.begin(), back.end(), 4.0f) != used) return 1;
        CHECK(hipStreamDestroy(streams[n]));
        CHECK(hipFree(y[n]));
    }
    CHECK(hipFree(x));
}
