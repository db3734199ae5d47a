// A pipeline of three streams, ordered by events: one uploads chunks, one squares them, one downloads them.
#include <algorithm>

#include "example.h"

__global__ void square(float *values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] *= values[i];
}

hipEvent_t record(hipStream_t stream) {
    hipEvent_t event;
    check(hipEventCreate(&event));
    check(hipEventRecord(event, stream));
    return event;
}

int main() {
    const int chunk = 1 << 14, count = 4 * chunk;
    auto values = small_numbers<float>(count, 1);
    DeviceArray<float> device(count);
    float *pinned;
    check(hipHostMalloc(&pinned, count * sizeof(float)));
    std::copy(values.begin(), values.end(), pinned);

    hipStream_t upload, compute, download;
    for (hipStream_t *stream : {&upload, &compute, &download}) check(hipStreamCreate(stream));
    hipEvent_t start = record(upload);
    for (int first = 0; first < count; first += chunk) {
        size_t bytes = chunk * sizeof(float);
        check(hipMemcpyAsync(device.data + first, pinned + first, bytes, hipMemcpyHostToDevice, upload));
        check(hipStreamWaitEvent(compute, record(upload), 0));
        square<<<chunk / 256, 256, 0, compute>>>(device.data + first);
        check(hipStreamWaitEvent(download, record(compute), 0));
        check(hipMemcpyAsync(pinned + first, device.data + first, bytes, hipMemcpyDeviceToHost, download));
    }
    hipEvent_t end = record(download);
    check(hipEventSynchronize(end));
    float milliseconds;
    check(hipEventElapsedTime(&milliseconds, start, end));
    std::printf("streams: the pipeline took %.3f ms\n", milliseconds);

    for (float &value : values) value *= value;
    return verify("streams", std::vector<float>(pinned, pinned + count), values);
}
