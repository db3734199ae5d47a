// Stand-ins for a few functions of RCCL, rocSHMEM and hipFile, and with -DCALLER a program that calls them.
#include <cerrno>
#include <cstddef>
#include <cstdio>

struct ihipStream_t;
struct UniqueId {
    char bytes[128];
};

extern "C" {
int ncclCommInitRank(void **communicator, int ranks, UniqueId id, int rank);
int ncclGroupStart();
int ncclAllReduce(const void *, void *, size_t count, int type, int operation, void *, ihipStream_t *);
int ncclAllGather(const void *, void *, size_t count, int type, void *, ihipStream_t *);
long hipFileRead(void *file, void *buffer, size_t size, long file_offset, long buffer_offset);
}
namespace rocshmem {
void rocshmem_putmem_on_stream(void *, const void *, size_t bytes, int peer, ihipStream_t *);
}

#ifdef CALLER
int main() {
    void *communicator = nullptr;
    UniqueId id = {"a secret"};
    id.bytes[127] = 9;
    std::printf("%d\n", ncclCommInitRank(&communicator, 4, id, 3));
    std::printf("%d\n", ncclAllReduce(nullptr, nullptr, 1000, 9, 2, communicator, (ihipStream_t *)0x50));
    std::printf("%d\n", ncclAllGather(nullptr, nullptr, 10, 99, communicator, nullptr));
    long read = hipFileRead(nullptr, nullptr, 4096, -8, 0);
    std::printf("%ld %d\n", read, errno);
    rocshmem::rocshmem_putmem_on_stream(nullptr, nullptr, 64, 1, nullptr);
}
#else
int ncclCommInitRank(void **communicator, int ranks, UniqueId id, int rank) {
    *communicator = (void *)0xc0;
    return ranks != 4 || id.bytes[127] != 9 || rank != 3;
}

int ncclGroupStart() { return 0; }

// As RCCL does, it calls its own public functions.
int ncclAllReduce(const void *, void *, size_t, int, int, void *, ihipStream_t *stream) {
    return ncclGroupStart() + (stream != (ihipStream_t *)0x50);
}

int ncclAllGather(const void *, void *, size_t, int, void *, ihipStream_t *) { return 4; }

long hipFileRead(void *, void *, size_t, long, long) {
    errno = EBADF;
    return -1;
}

void rocshmem::rocshmem_putmem_on_stream(void *, const void *, size_t bytes, int, ihipStream_t *) {
    std::printf("%zu\n", bytes);
}
#endif
