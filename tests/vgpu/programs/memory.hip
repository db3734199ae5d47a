// The ways to allocate and share memory. Needs two GPUs.
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

__global__ void add(int *values, int amount, size_t count) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] += amount;
}

static void add_to(void *values, int amount, size_t count) {
    add<<<count / 256 + 1, 256>>>((int *)values, amount, count);
    HIP(hipDeviceSynchronize());
}

static int runtime_version() {
    int version;
    HIP(hipRuntimeGetVersion(&version));
    return version;
}

static void write_counting(void *target, size_t count) {
    HIP(hipMemcpy(target, counting<int>(count).data(), count * 4, hipMemcpyHostToDevice));
}

static bool counts_from(int first, const void *source, size_t count) {
    std::vector<int> found(count);
    HIP(hipMemcpy(found.data(), source, count * 4, hipMemcpyDeviceToHost));
    for (int &value : found) value -= first;
    return found == counting<int>(count);
}

// The cases with another process start this program again, with the other end of a socket as its input.
struct OtherProcess {
    int socket;
    pid_t pid;

    explicit OtherProcess(const char *its_case) {
        int ends[2];
        REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
        if ((pid = fork()) == 0) {
            dup2(ends[1], STDIN_FILENO);
            execl("/proc/self/exe", "memory", its_case, nullptr);
        }
        close(ends[1]);
        socket = ends[0];
    }

    ~OtherProcess() {
        int status;
        REQUIRE(waitpid(pid, &status, 0) == pid && status == 0);
    }
};

template <class T> void send_value(int socket, T value) {
    REQUIRE(write(socket, &value, sizeof value) == sizeof value);
}

template <class T> T receive_value(int socket) {
    T value;
    REQUIRE(recv(socket, &value, sizeof value, MSG_WAITALL) == sizeof value);
    return value;
}

CASE(host_touches_device_memory) {
    DeviceArray<int> values(counting<int>(1000));
    values.data[7] = 100;
    add_to(values.data, 1, 1000);
    REQUIRE(values.data[7] == 101 && values.data[999] == 1000);
}

__managed__ int managed_total = 5, managed_row[300];

__global__ void use_managed() { atomicAdd(&managed_total, managed_row[threadIdx.x]++); }

CASE(managed_variables) {
    REQUIRE(managed_total == 5);
    for (int i = 0; i < 300; i++) managed_row[i] = i;
    use_managed<<<1, 300>>>();
    HIP(hipDeviceSynchronize());
    REQUIRE(managed_total == 5 + 299 * 150 && managed_row[299] == 300);
}

CASE(managed_hints) {
    int *values;
    HIP(hipMallocManaged(&values, 4000));
    for (int i = 0; i < 1000; i++) values[i] = i;
    HIP(hipMemAdvise(values, 4000, hipMemAdviseSetPreferredLocation, 0));
    HIP(hipMemPrefetchAsync(values, 4000, 0));
    add_to(values, 2, 1000);
    REQUIRE(values[999] == 1001);
    HIP(hipFree(values));
}

CASE(registered_memory_at_its_own_address) {
    auto values = counting<int>(5000);
    HIP(hipHostRegister(values.data(), 5000 * 4, hipHostRegisterDefault));
    add_to(values.data(), 2, 5000);
    HIP(hipHostUnregister(values.data()));
    REQUIRE(values[0] == 2 && values[4999] == 5001);
}

CASE(peer_access) {
    DeviceArray<int> first(counting<int>(1000));
    int can_reach = 0;
    HIP(hipSetDevice(1));
    HIP(hipDeviceCanAccessPeer(&can_reach, 1, 0));
    REQUIRE(can_reach);
    HIP(hipDeviceEnablePeerAccess(0, 0));
    add_to(first.data, 3, 1000);
    DeviceArray<int> second(1000);
    HIP(hipMemcpyPeer(second.data, 1, first.data, 0, 4000));
    REQUIRE(counts_from(3, second.data, 1000));
    HIP(hipSetDevice(0));
}

CASE(stream_ordered) {
    hipStream_t stream;
    HIP(hipStreamCreate(&stream));
    // The last is larger than the pieces that HIP 7 builds its pool from.
    for (size_t count : {1, 1000, 300000, 1000, 9 << 20}) {
        int *values;
        HIP(hipMallocAsync((void **)&values, count * 4, stream));
        HIP(hipStreamSynchronize(stream));
        write_counting(values, count);
        add_to(values, 4, count);
        REQUIRE(counts_from(4, values, count));
        HIP(hipFreeAsync(values, stream));
    }
    HIP(hipStreamSynchronize(stream));
}

CASE(ipc_importer) {
    void *shared;
    unsigned lazy_peer_access = runtime_version() >= 60000000; // 0 in HIP 5
    HIP(hipSetDevice(receive_value<int>(STDIN_FILENO)));
    HIP(hipIpcOpenMemHandle(&shared, receive_value<hipIpcMemHandle_t>(STDIN_FILENO), lazy_peer_access));
    REQUIRE(counts_from(0, shared, 5000));
    add_to(shared, 10, 5000);
    send_value(STDIN_FILENO, true);
    // By now the exporter has added to it and freed it.
    receive_value<bool>(STDIN_FILENO);
    REQUIRE(counts_from(11, shared, 5000));
    HIP(hipIpcCloseMemHandle(shared));
}

CASE(ipc) {
    for (int importing_gpu : {0, 1}) {
        OtherProcess importer("ipc_importer");
        {
            DeviceArray<int> values(counting<int>(5000));
            hipIpcMemHandle_t handle;
            HIP(hipIpcGetMemHandle(&handle, values.data));
            send_value(importer.socket, importing_gpu);
            send_value(importer.socket, handle);
            receive_value<bool>(importer.socket);
            REQUIRE(values.data[4999] == 5009);
            add_to(values.data, 1, 5000);
        }
        send_value(importer.socket, true);
    }
}

// As HIP 6 lays them out. The tests also run it under the headers of HIP 5, which differ.
struct Location {
    int kind = 1, gpu = 0;
};
struct PageProperties {
    int pinned = 1, shareable_as_file = 1;
    Location location;
    void *rest[2] = {};
};
struct AccessRule {
    Location location;
    int read_and_write = 3;
};
constexpr size_t PIECE = 2 << 20;

static hipMemGenericAllocationHandle_t create_pages() {
    hipMemGenericAllocationHandle_t pages;
    PageProperties properties;
    HIP(hipMemCreate(&pages, PIECE, (hipMemAllocationProp *)&properties, 0));
    return pages;
}

static char *reserve(size_t bytes) {
    void *addresses;
    HIP(hipMemAddressReserve(&addresses, bytes, PIECE, nullptr, 0));
    return (char *)addresses;
}

static void map_at(char *address, hipMemGenericAllocationHandle_t pages, std::vector<int> gpus = {0}) {
    HIP(hipMemMap(address, PIECE, 0, pages, 0));
    for (int gpu : gpus) {
        AccessRule rule{{1, gpu}};
        HIP(hipMemSetAccess(address, PIECE, (hipMemAccessDesc *)&rule, 1));
    }
}

using Quad __attribute__((aligned(4))) = Vector<int, 4>;

__global__ void double_quad(Quad *quads) { quads[threadIdx.x] *= 2; }

__global__ void sum_quad(int *__restrict__ sum, const Quad *__restrict__ quad) {
    *sum = quad->x + quad->y + quad->z + quad->w;
}

CASE(virtual_memory) {
    char *range = reserve(1 << 30);
    hipMemGenericAllocationHandle_t first = create_pages(), second = create_pages();
    map_at(range, first, {0, 1});
    map_at(range + PIECE, second);
    write_counting(range, PIECE / 2);
    add_to(range, 5, PIECE / 2);
    REQUIRE(counts_from(5, range, PIECE / 2));

    // One lane's access, and one scalar load, across the seam.
    int *seam = (int *)(range + PIECE) - 2;
    DeviceArray<int> sum(1);
    double_quad<<<1, 1>>>((Quad *)seam);
    sum_quad<<<1, 1>>>(sum.data, (Quad *)seam);
    REQUIRE(sum.read()[0] == 2 * (4 * int(PIECE / 4 + 3) + 6));

    HIP(hipSetDevice(1));
    add_to(range, 1, 100);
    HIP(hipSetDevice(0));

    // The pages keep their contents when they move.
    HIP(hipMemUnmap(range, PIECE));
    map_at(range + 5 * PIECE, first);
    REQUIRE(counts_from(6, range + 5 * PIECE, 100));
    for (char *address : {range + PIECE, range + 5 * PIECE}) HIP(hipMemUnmap(address, PIECE));
    for (auto pages : {first, second}) HIP(hipMemRelease(pages));
    HIP(hipMemAddressFree(range, 1 << 30));
}

CASE(pages_return_to_the_gpu) {
    size_t before, during, after, total;
    HIP(hipMemGetInfo(&before, &total));
    auto pages = create_pages();
    char *range = reserve(PIECE);
    map_at(range, pages);
    HIP(hipMemGetInfo(&during, &total));
    HIP(hipMemUnmap(range, PIECE));
    HIP(hipMemRelease(pages));
    HIP(hipMemGetInfo(&after, &total));
    REQUIRE(during == before - PIECE && after == before);
}

CASE(pages_importer) {
    int file = receive_value<int>(STDIN_FILENO);
    hipMemGenericAllocationHandle_t pages;
    // HIP 7.1 changed this from the descriptor's address to the descriptor.
    void *shared = runtime_version() < 70100000 ? (void *)&file : (void *)intptr_t(file);
    HIP(hipMemImportFromShareableHandle(&pages, shared, hipMemAllocationHandleType(1)));
    char *range = reserve(PIECE);
    map_at(range, pages);
    add_to(range, 7, 1000);
}

CASE(pages_shared_by_descriptor) {
    auto pages = create_pages();
    char *range = reserve(PIECE);
    map_at(range, pages);
    write_counting(range, 1000);
    int file;
    HIP(hipMemExportToShareableHandle(&file, pages, hipMemAllocationHandleType(1), 0));
    int inherited = dup(file);
    send_value(OtherProcess("pages_importer").socket, inherited);
    REQUIRE(counts_from(7, range, 1000));
}
