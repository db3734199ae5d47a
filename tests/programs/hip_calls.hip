// HIP calls whose arguments, events, graphs and scratch memory are traced. The arguments choose which.
#include <hip/hip_runtime.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

#define CHECK(call) ((call) ? (std::fprintf(stderr, "line %d failed\n", __LINE__), std::exit(99)) : void())

__global__ void store(int *where, int value) { *where = value; }

__global__ void await(int *flag) {
    while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE)) __builtin_amdgcn_s_sleep(1);
}

template <int N> __global__ void spill(int *where, int index) {
    volatile int own[N];
    for (int i = 0; i < N; i++) own[i] = i;
    *where = own[index];
}

static int *device;

static void arguments() {
    static char host[4096];
    hipStream_t stream;
    CHECK(hipStreamCreate(&stream));
    std::printf("%p %p %p\n", device, host, stream);
    CHECK(hipMemcpyAsync(device, host, 1000, hipMemcpyHostToDevice, stream));
    CHECK(hipMemcpy2DAsync(device, 64, host, 32, 24, 5, hipMemcpyHostToDevice, stream));
    CHECK(hipMemsetD32Async(device, -7, 10, stream));
    CHECK(hipMemset3DAsync(make_hipPitchedPtr(device, 64, 16, 4), 1, make_hipExtent(16, 4, 2), stream));
    hipMemcpy3DParms box = {};
    box.srcPtr = make_hipPitchedPtr(host, 64, 16, 4);
    box.dstPtr = make_hipPitchedPtr(device, 64, 16, 4);
    box.extent = make_hipExtent(16, 4, 3);
    box.kind = hipMemcpyHostToDevice;
    CHECK(hipMemcpy3D(&box));
    store<<<dim3(2, 3, 4), dim3(5, 6, 7), 128, stream>>>(device, 1);
    CHECK(hipCreateChannelDesc(8, 16, 0, 0, hipChannelFormatKindFloat).y != 16);
    CHECK(hipStreamSynchronize(stream));
}

// Prints what each returns. HIP refuses them all without following the pointers.
static void mistakes() {
    char *pages = (char *)mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + 4096, 4096, PROT_NONE);
    char *unmapped = pages + 4096;
    std::memcpy(unmapped - 5, "edge", 5);
    void *none = nullptr;
    const std::string endless(5000, 'x');
    std::printf("hipMalloc %d\n", hipMalloc((void **)nullptr, 16));
    std::printf("hipMalloc %d\n", hipMalloc(&none, 1ull << 50));
    std::printf("hipStreamCreate %d\n", hipStreamCreate(nullptr));
    std::printf("hipMemcpy3D %d\n", hipMemcpy3D(nullptr));
    std::printf("hipSetDevice %d\n", hipSetDevice(-3));
    for (const char *name : {(const char *)unmapped, (const char *)unmapped - 5, endless.c_str()})
        std::printf("hipModuleGetFunction %d\n", hipModuleGetFunction(nullptr, nullptr, name));
    std::printf("hipConfigureCall %d\n", hipConfigureCall(1, 1));
    std::printf("hipLaunchByPtr %d\n", hipLaunchByPtr(unmapped));
    std::printf("hipLaunchKernel %d\n", hipLaunchKernel(nullptr, 1, 1, (void **)unmapped, 0, nullptr));
}

static void events() {
    hipStream_t first, second;
    hipEvent_t begun, done;
    CHECK(hipStreamCreate(&first));
    CHECK(hipStreamCreate(&second));
    CHECK(hipEventCreate(&begun));
    CHECK(hipEventCreate(&done));
    int *flag;
    CHECK(hipHostMalloc(&flag, sizeof *flag));
    store<<<1, 1, 0, second>>>(device, 0);
    CHECK(hipDeviceSynchronize());
    *flag = 0;
    CHECK(hipEventRecord(begun, first));
    await<<<1, 1, 0, first>>>(flag); // so that the event is still to come when the wait is made
    CHECK(hipEventRecord(done, first));
    CHECK(hipStreamWaitEvent(second, done, 0));
    store<<<1, 1, 0, second>>>(device, 1);
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    CHECK(hipDeviceSynchronize());
    float milliseconds = 0;
    CHECK(hipEventElapsedTime(&milliseconds, begun, done));
    CHECK(milliseconds <= 0);
    std::printf("%p\n", done);
}

static void graphs() {
    hipStream_t stream;
    CHECK(hipStreamCreate(&stream));
    for (int kernels : {3, 2}) {
        hipGraph_t recorded;
        hipGraphExec_t graph;
        CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
        for (int i = 0; i < kernels; i++) store<<<1, 1, 0, stream>>>(device, i);
        CHECK(hipStreamEndCapture(stream, &recorded));
        CHECK(hipGraphInstantiate(&graph, recorded, nullptr, nullptr, 0));
        for (int i = 0; i < 2; i++) CHECK(hipGraphLaunch(graph, stream) || hipStreamSynchronize(stream));
        CHECK(hipGraphExecDestroy(graph));
    }
}

static void scratch() {
    spill<64><<<1, 64>>>(device, 5);
    CHECK(hipDeviceSynchronize());
    spill<256><<<1, 64>>>(device, 200);
    int found = 0;
    CHECK(hipMemcpy(&found, device, sizeof found, hipMemcpyDeviceToHost));
    CHECK(found != 200);
    spill<64><<<1, 64>>>(device, 5); // by when the runtime has taken back what served only the second
    CHECK(hipDeviceSynchronize());
}

int main(int count, char **words) {
    CHECK(hipMalloc(&device, 4096));
    const std::map<std::string, void (*)()> scenarios = {{"arguments", arguments},
                                                         {"mistakes", mistakes},
                                                         {"events", events},
                                                         {"graphs", graphs},
                                                         {"scratch", scratch}};
    for (int i = 1; i < count; i++) scenarios.at(words[i])();
}
