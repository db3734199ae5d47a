// Every way in which a kernel can get at memory. Each case runs kernels whose effect shows if they run too
// often or too seldom, and they are named after it. The arguments are the names of cases.
#include <hip/hip_runtime.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define REQUIRE(condition)                                      \
    do {                                                        \
        if (condition) break;                                   \
        fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
        exit(1);                                                \
    } while (0)
#define HIP(call) REQUIRE((call) == hipSuccess)

static std::map<std::string, void (*)()> cases;
#define CASE(name)                                               \
    struct name;                                                 \
    static void name##_case();                                   \
    static bool has_##name = (cases[#name] = name##_case, true); \
    static void name##_case()

constexpr int COUNT = 256;
constexpr size_t BYTES = COUNT * sizeof(int), MIB = 1 << 20;

template <class Case> __global__ void add(int *values) { values[threadIdx.x] += 1; }
template <class Case> __global__ void add_through(int ***table) { (**table)[threadIdx.x] += 1; }
template <class Case> __global__ void add_at(int *base, long distance) { base[distance + threadIdx.x] += 1; }

static void upload(void *to, const void *from, size_t bytes) {
    HIP(hipMemcpy(to, from, bytes, hipMemcpyHostToDevice));
}

static int *zeroed(void *memory, size_t bytes = BYTES) {
    upload(memory, std::vector<char>(bytes).data(), bytes);
    return (int *)memory;
}

static int *on_device(size_t bytes = BYTES) {
    void *memory;
    HIP(hipMalloc(&memory, bytes));
    return zeroed(memory, bytes);
}

template <class T> T *on_device_holding(T value) {
    T *memory = (T *)on_device(sizeof value);
    upload(memory, &value, sizeof value);
    return memory;
}

static int *pinned(size_t bytes = BYTES) {
    void *memory;
    HIP(hipHostMalloc(&memory, bytes));
    return (int *)memset(memory, 0, bytes);
}

static std::vector<int> download(const int *values, size_t count = COUNT) {
    std::vector<int> seen(count);
    HIP(hipDeviceSynchronize());
    HIP(hipMemcpy(seen.data(), values, count * sizeof(int), hipMemcpyDefault));
    return seen;
}

static bool all_are(int expected, const int *values) {
    return download(values) == std::vector<int>(COUNT, expected);
}

template <class Case> void add_once(int *values) {
    add<Case><<<1, COUNT>>>(values);
    REQUIRE(all_are(1, values));
}

template <class Case> void add_behind_pointers(int *values) {
    add_through<Case><<<1, COUNT>>>(on_device_holding(on_device_holding(values)));
    REQUIRE(all_are(1, values));
}

static hipStream_t new_stream() {
    hipStream_t stream;
    HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

// What can be replayed.

CASE(device_memory) { add_once<device_memory>(on_device()); }

CASE(filled) {
    for (int *values : {on_device(), pinned()}) {
        HIP(hipMemsetD32((hipDeviceptr_t)values, 7, COUNT));
        REQUIRE(all_are(7, values));
    }
}

CASE(pointers_in_memory) { add_behind_pointers<pointers_in_memory>(on_device()); }

CASE(scattered) {
    int *values = on_device(20 * MIB);
    HIP(hipMemsetD32((hipDeviceptr_t)values, 5, 5 * MIB));
    for (long distance : {0ul, MIB / 4 - 100, 4 * MIB - 100, 5 * MIB - COUNT}) {
        add_at<scattered><<<1, COUNT>>>(values, distance);
        REQUIRE(all_are(6, values + distance));
    }
    HIP(hipFree(values));
}

template <class Case> __global__ void add_far(char *bytes, long at) {
    int *values;
    memcpy(&values, bytes + at, sizeof values);
    values[threadIdx.x] += 1;
    bytes[threadIdx.x * 100000] += 1;
}

// Memory that is not all one word, with an address that lies across two of the pieces that are saved.
CASE(varied) {
    constexpr size_t SIZE = 33 * MIB + 3;
    std::vector<char> expected(SIZE), seen(SIZE);
    for (size_t i = 0; i < SIZE; i += 24) expected[i] = 1;
    int *values = on_device();
    memcpy(&expected[MIB - 3], &values, sizeof values);
    char *bytes = (char *)on_device(SIZE);
    upload(bytes, expected.data(), SIZE);
    add_far<varied><<<1, COUNT>>>(bytes, MIB - 3);
    for (int i = 0; i < COUNT; i++) expected[i * 100000] += 1;
    HIP(hipMemcpy(seen.data(), bytes, SIZE, hipMemcpyDeviceToHost));
    REQUIRE(all_are(1, values) && seen == expected);
    HIP(hipFree(bytes));
}

CASE(end_pointer) {
    int *values = on_device();
    add_at<end_pointer><<<1, COUNT>>>(values + COUNT, -COUNT);
    REQUIRE(all_are(1, values));
}

struct __attribute__((packed)) Packed {
    char tag[3];
    int *values;
};
template <class Case> __global__ void add_packed(Packed *stored, Packed given) {
    stored->values[threadIdx.x] += 1;
    given.values[threadIdx.x] += 1;
}

CASE(unaligned_pointers) {
    int *first = on_device(), *second = on_device();
    add_packed<unaligned_pointers><<<1, COUNT>>>(on_device_holding(Packed{{}, first}), {{}, second});
    REQUIRE(all_are(1, first) && all_are(1, second));
}

__device__ int variable[COUNT];
__device__ int *pointer_variable;
__constant__ int *constant_pointer;

__device__ __noinline__ int next_serial() {
    static int serial;
    return atomicAdd(&serial, 1);
}

template <class Case> __global__ void use_variables(int *serials) {
    variable[threadIdx.x] += 1;
    pointer_variable[threadIdx.x] += 1;
    constant_pointer[threadIdx.x] += 1;
    serials[threadIdx.x] = next_serial() / COUNT;
}

CASE(variables) {
    int *first = on_device(), *second = on_device(), *serials = on_device(), *own;
    HIP(hipMemcpyToSymbol(HIP_SYMBOL(pointer_variable), &first, sizeof first));
    HIP(hipMemcpyToSymbol(HIP_SYMBOL(constant_pointer), &second, sizeof second));
    HIP(hipGetSymbolAddress((void **)&own, HIP_SYMBOL(variable)));
    for (int i = 0; i < 2; i++) use_variables<variables><<<1, COUNT>>>(serials);
    REQUIRE(all_are(2, first) && all_are(2, second) && all_are(2, own) && all_are(1, serials));
}

CASE(graph) {
    int *values = on_device(), *seen = pinned();
    hipStream_t stream = new_stream();
    hipGraph_t captured;
    hipGraphExec_t executable;
    HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (int i = 0; i < 3; i++) add<graph><<<1, COUNT, 0, stream>>>(values);
    HIP(hipMemcpyAsync(seen, values, BYTES, hipMemcpyDeviceToHost, stream));
    HIP(hipStreamEndCapture(stream, &captured));
    HIP(hipGraphInstantiate(&executable, captured, nullptr, nullptr, 0));
    for (int i = 0; i < 2; i++) HIP(hipGraphLaunch(executable, stream));
    HIP(hipStreamSynchronize(stream));
    REQUIRE(seen[0] == 6 && all_are(6, values));
}

CASE(stream_ordered) {
    void *memory;
    hipStream_t stream = new_stream();
    HIP(hipMallocAsync(&memory, BYTES, stream));
    HIP(hipStreamSynchronize(stream));
    add_once<stream_ordered>(zeroed(memory));
    HIP(hipFreeAsync(memory, stream));
}

// As HIP 6 lays them out. The tests also run it under the headers of HIP 5, which differ.
struct PageProperties {
    int pinned = 1, shareable = 0, on_a_gpu = 1, gpu = 0;
    void *rest[2] = {};
};
struct AccessRule {
    int on_a_gpu = 1, gpu = 0, read_and_write = 3;
};

CASE(virtual_memory) {
    char *start;
    HIP(hipMemAddressReserve((void **)&start, 8 * MIB, 2 * MIB, nullptr, 0));
    for (char *address : {start, start + 4 * MIB}) {
        PageProperties properties;
        AccessRule rule;
        hipMemGenericAllocationHandle_t pages;
        HIP(hipMemCreate(&pages, 2 * MIB, (hipMemAllocationProp *)&properties, 0));
        HIP(hipMemMap(address, 2 * MIB, 0, pages, 0));
        HIP(hipMemSetAccess(address, 2 * MIB, (hipMemAccessDesc *)&rule, 1));
    }
    int *far = zeroed(start + 4 * MIB);
    add_at<virtual_memory><<<1, COUNT>>>((int *)start, MIB);
    REQUIRE(all_are(1, far));
}

// Each run of it writes to another place.
template <class Case> __global__ void mark_somewhere(int *values, int pages) {
    if (!threadIdx.x) values[(unsigned(clock64()) * 2654435761u >> 16) % pages * 1024] += 1;
}

CASE(changing_places) {
    int *values = on_device(4 * MIB), marks = 0;
    for (int i = 0; i < 3; i++) mark_somewhere<changing_places><<<1, 64>>>(values, 1024);
    for (int value : download(values, MIB)) marks += value;
    REQUIRE(marks == 3);
}

template <class Case> __global__ void add_or_say(int *values, bool says) {
    values[threadIdx.x] += 1;
    if (says && !threadIdx.x) printf("said once\n");
}

CASE(silent_printf) {
    int *values = on_device();
    add_or_say<silent_printf><<<1, COUNT>>>(values, false);
    REQUIRE(all_are(1, values));
}

CASE(streams) {
    int *values = on_device(4 * BYTES);
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back([=, stream = new_stream()] {
            for (int round = 0; round < 3; round++) add<streams><<<1, COUNT, 0, stream>>>(values + i * COUNT);
            HIP(hipStreamSynchronize(stream));
        });
    for (auto &thread : threads) thread.join();
    REQUIRE(download(values, 4 * COUNT) == std::vector<int>(4 * COUNT, 3));
}

// Another thread copies into the page that the kernel changes, from pinned and from ordinary memory.
CASE(copies_meanwhile) {
    constexpr int COPIES = 512;
    int *values = on_device(4096), *one = pinned();
    hipStream_t own = new_stream(), other = new_stream();
    *one = 1;
    add<copies_meanwhile><<<1, COUNT, 0, own>>>(values);
    std::atomic<int> copied{0};
    std::thread copier([&] {
        for (int ordinary = 1; copied < COPIES; copied++) {
            int *to = values + COUNT + copied, *from = copied % 2 ? one : &ordinary;
            HIP(hipMemcpyAsync(to, from, sizeof(int), hipMemcpyHostToDevice, other));
            if (copied % 4 == 3) HIP(hipStreamSynchronize(other));
        }
    });
    int launches = 1;
    for (; copied < COPIES && launches < 20; launches++) add<copies_meanwhile><<<1, COUNT, 0, own>>>(values);
    copier.join();
    REQUIRE(all_are(launches, values) && download(values + COUNT, COPIES) == std::vector<int>(COPIES, 1));
}

// On an idle stream, HIP 5 stores through a large BAR without a word to the runtime.
CASE(copies_between_naps) {
    constexpr int COPIES = 24;
    int *values = on_device(4 * MIB), one = 1;
    hipStream_t own = new_stream(), other = new_stream();
    std::atomic<int> copied{0};
    std::thread copier([&] {
        for (; copied < COPIES; copied++, usleep(1000 + 300 * copied)) {
            HIP(hipMemcpyAsync(values + COUNT + copied, &one, sizeof one, hipMemcpyHostToDevice, other));
            HIP(hipStreamSynchronize(other));
        }
    });
    int launches = 0;
    for (; copied < COPIES && launches < 40; launches++)
        add<copies_between_naps><<<1, COUNT, 0, own>>>(values);
    copier.join();
    REQUIRE(all_are(launches, values) && download(values + COUNT, COPIES) == std::vector<int>(COPIES, 1));
}

// Through a large BAR, into the page that the kernel changes.
CASE(stores_after_launch) {
    int *values = on_device(4096);
    for (int round = 0; round < 4; round++) {
        add<stores_after_launch><<<1, COUNT>>>(values);
        for (int i = 0; i < 64; i++, usleep(50)) ((volatile int *)values)[COUNT + 64 * round + i] = 1;
    }
    REQUIRE(all_are(4, values) && all_are(1, values + COUNT));
}

// What cannot.

CASE(pinned_memory) { add_once<pinned_memory>(pinned()); }

CASE(pinned_behind_pointers) { add_behind_pointers<pinned_behind_pointers>(pinned()); }

static int *registered(bool at_own_address) {
    void *memory = memset(aligned_alloc(4096, 4096), 0, 4096), *for_gpu;
    HIP(hipHostRegister(memory, 4096, hipHostRegisterDefault));
    HIP(hipHostGetDevicePointer(&for_gpu, memory, 0));
    return (int *)(at_own_address ? memory : for_gpu);
}

CASE(registered_memory) {
    for (bool at_own_address : {false, true})
        add_behind_pointers<registered_memory>(registered(at_own_address));
}

CASE(managed_memory) {
    void *memory;
    HIP(hipMallocManaged(&memory, BYTES));
    add_behind_pointers<managed_memory>(zeroed(memory));
}

__managed__ int managed[COUNT];
template <class Case> __global__ void add_managed() { managed[threadIdx.x] += 1; }

CASE(managed_variable) {
    add_managed<managed_variable><<<1, COUNT>>>();
    HIP(hipDeviceSynchronize());
    REQUIRE(managed[0] == 1);
}

__device__ int *pointer_to_host;
template <class Case> __global__ void add_by_variable() { pointer_to_host[threadIdx.x] += 1; }

CASE(pinned_in_a_variable) {
    int *values = pinned();
    HIP(hipMemcpyToSymbol(HIP_SYMBOL(pointer_to_host), &values, sizeof values));
    add_by_variable<pinned_in_a_variable><<<1, COUNT>>>();
    REQUIRE(all_are(1, values));
}

CASE(pinned_unaligned) {
    int *first = pinned(), *second = on_device();
    add_packed<pinned_unaligned><<<1, COUNT>>>(on_device_holding(Packed{{}, first}), {{}, second});
    REQUIRE(all_are(1, first) && all_are(1, second));
}

CASE(fine_grained) {
    void *memory;
    HIP(hipExtMallocWithFlags(&memory, BYTES, hipDeviceMallocFinegrained));
    add_once<fine_grained>(zeroed(memory));
}

CASE(printing) {
    int *values = on_device();
    add_or_say<printing><<<1, COUNT>>>(values, true);
    REQUIRE(all_are(1, values));
}

CASE(cooperative) {
    int *values = on_device();
    void *arguments[] = {&values};
    HIP(hipLaunchCooperativeKernel((void *)add<cooperative>, dim3(1), dim3(COUNT), arguments, 0, nullptr));
    REQUIRE(all_are(1, values));
}

__global__ void ncclDevKernel_collective(int *values) { values[threadIdx.x] += 1; }

CASE(collective) {
    int *values = on_device();
    ncclDevKernel_collective<<<1, COUNT>>>(values);
    REQUIRE(all_are(1, values));
}

CASE(large) {
    int *values = on_device(40 * MIB);
    for (int i = 0; i < 4; i++) add<large><<<1, COUNT>>>(values);
    REQUIRE(all_are(4, values));
    HIP(hipFree(values));
}

template <class Case> void add_from_afar(int *values) {
    int *base = on_device();
    add_at<Case><<<1, COUNT>>>(base, 0);
    add_at<Case><<<1, COUNT>>>(base, values - base);
    REQUIRE(all_are(1, base) && all_are(1, values));
}

CASE(distance_to_device) { add_from_afar<distance_to_device>(on_device()); }

CASE(distance_to_host) { add_from_afar<distance_to_host>(pinned()); }

CASE(biased_pointer) {
    int *values = on_device();
    add_at<biased_pointer><<<1, COUNT>>>(values - (1l << 42), 1l << 42);
    REQUIRE(all_are(1, values));
}

CASE(stores_meanwhile) {
    int *values = on_device(4096);
    std::atomic<int> stores{0};
    std::atomic<bool> done{false};
    std::thread writer([&] {
        for (; !done; stores++) ((volatile int *)values)[COUNT] += 1;
    });
    while (!stores) usleep(100);
    for (int i = 0; i < 2; i++) add<stores_meanwhile><<<1, COUNT>>>(values);
    bool is_right = all_are(2, values);
    done = true;
    writer.join();
    REQUIRE(is_right && values[COUNT] == stores);
}

static int *on_peer() {
    HIP(hipSetDevice(1));
    int *values = on_device();
    HIP(hipSetDevice(0));
    return values;
}

CASE(peer_memory) {
    HIP(hipDeviceEnablePeerAccess(1, 0));
    add_behind_pointers<peer_memory>(on_peer());
}

CASE(open_to_a_peer) {
    HIP(hipSetDevice(1));
    HIP(hipDeviceEnablePeerAccess(0, 0));
    add_once<open_to_a_peer>(on_device());
    HIP(hipSetDevice(0));
    add_once<open_to_a_peer>(on_device());
}

CASE(imported) {
    hipIpcMemHandle_t handle;
    void *memory;
    int version;
    HIP(hipRuntimeGetVersion(&version));
    REQUIRE(recv(STDIN_FILENO, &handle, sizeof handle, MSG_WAITALL) == sizeof handle);
    HIP(hipIpcOpenMemHandle(&memory, handle, version >= 60000000));
    add_through<imported><<<1, COUNT>>>(on_device_holding(on_device_holding((int *)memory)));
    HIP(hipDeviceSynchronize());
    HIP(hipIpcCloseMemHandle(memory));
}

CASE(exported) {
    int *values = on_device(), sockets[2], status;
    hipIpcMemHandle_t handle;
    HIP(hipIpcGetMemHandle(&handle, values));
    add_once<exported>(values);
    REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) && write(sockets[0], &handle, sizeof handle) > 0);
    pid_t child = vfork();
    if (!child) {
        dup2(sockets[1], STDIN_FILENO);
        _exit(execl("/proc/self/exe", "replay", "imported", nullptr));
    }
    REQUIRE(waitpid(child, &status, 0) == child && !status && all_are(2, values));
}

// For the gate: one kernel that is replayed and three that are not. The work of two follows $STEPS.

template <class Case> __global__ void stride(float *values, int steps) {
    int item = blockIdx.x * blockDim.x + threadIdx.x;
    for (int step = 0; step < steps; step++) values[item + step * 4096] = values[item + step * 4096] * 3 + 1;
}

static int steps() { return atoi(getenv("STEPS") ?: "4"); }

CASE(replayed) {
    float *values = (float *)on_device(MIB);
    HIP(hipMemset(values, 0, MIB));
    stride<replayed><<<16, 256>>>(values, 4);
    HIP(hipDeviceSynchronize());
}

CASE(rotated) {
    float *values = (float *)pinned(MIB);
    for (int i = 0; i < 10; i++) stride<rotated><<<i % 2 ? 16 : 8, 256>>>(values, steps());
    HIP(hipDeviceSynchronize());
}

CASE(uneven) {
    float *values = (float *)pinned(MIB);
    for (int i = 0; i < 24; i++) stride<uneven><<<2, 256>>>(values, steps() * (2 + i * i % 7) / 2);
    HIP(hipDeviceSynchronize());
}

CASE(single) {
    stride<single><<<16, 256>>>((float *)pinned(MIB), 4);
    HIP(hipDeviceSynchronize());
}

// Kernels that wait through device memory, which the probe gives seconds.

template <class Case> __global__ void add_and_wait(int *values, int *flag) {
    values[threadIdx.x] += 1;
    while (!__atomic_load_n(flag, __ATOMIC_RELAXED)) __builtin_amdgcn_s_sleep(127);
}

CASE(waits_for_a_kernel) {
    int *values = on_device(), *flags = on_device();
    hipStream_t first = new_stream(), second = new_stream();
    add_and_wait<waits_for_a_kernel><<<1, COUNT, 0, first>>>(values, flags);
    add<waits_for_a_kernel><<<1, COUNT, 0, second>>>(flags);
    REQUIRE(all_are(1, values) && all_are(1, flags));
}

CASE(waits_for_a_copy) {
    int *values = on_device(), *flags = on_device(MIB), *ones = pinned(MIB);
    hipStream_t first = new_stream(), second = new_stream();
    *ones = 1;
    add_and_wait<waits_for_a_copy><<<1, COUNT, 0, first>>>(values, flags);
    HIP(hipMemcpyAsync(flags, ones, MIB, hipMemcpyHostToDevice, second));
    REQUIRE(all_are(1, values) && download(flags)[0] == 1);
}

int main(int count, char **arguments) {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    for (int i = 1; i < count; i++) {
        cases.at(arguments[i])();
        printf("%s passed\n", arguments[i]);
    }
}
