// Captures two kernels into a graph, and launches the graph several times.
#include "example.h"

__global__ void add(int *values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }

__global__ void multiply(int *values, int factor) { values[blockIdx.x * blockDim.x + threadIdx.x] *= factor; }

int main() {
    const int count = 4096, launches = 3;
    auto values = small_numbers<int>(count, 1);
    DeviceArray<int> device(values);

    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t runnable;
    check(hipStreamCreate(&stream));
    check(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    add<<<count / 256, 256, 0, stream>>>(device.data, 5);
    multiply<<<count / 256, 256, 0, stream>>>(device.data, 3);
    check(hipStreamEndCapture(stream, &graph));
    check(hipGraphInstantiate(&runnable, graph, nullptr, nullptr, 0));

    for (int launch = 0; launch < launches; launch++) {
        check(hipGraphLaunch(runnable, stream));
        for (int &value : values) value = (value + 5) * 3;
    }
    check(hipStreamSynchronize(stream));
    return verify("graph", device.read(), values);
}
