// Launches from many kinds of place, each with its own number of workgroups. Also a library for Python.
#include <hip/hip_runtime.h>

#include <alloca.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#define CHECK(call) ((call) ? std::exit(99) : void())
#define APART __attribute__((noinline, disable_tail_calls))

__global__ void work() {}

extern "C" APART void launch(int groups) {
    work<<<groups, 64>>>(); // launch
}

extern "C" void finish() { CHECK(hipDeviceSynchronize()); }

static __attribute__((always_inline)) inline void inlined(int groups) {
    work<<<groups, 64>>>(); // inlined
}

APART void step() {
#pragma nounroll
    for (int i = 0; i < 3; i++) launch(1); // step loop
    inlined(2);                            // step inlined
}

APART void with_alloca(int bytes) {
    *static_cast<volatile char *>(alloca(bytes)) = 0;
    launch(3); // with_alloca
}

APART void recurse(int depth) {
    if (depth) recurse(depth - 1);
    else launch(4);
}

APART void in_thread() {
    launch(5); // in_thread
}

APART void run_graph() {
    hipStream_t stream;
    hipGraph_t recorded;
    hipGraphExec_t graph;
    CHECK(hipStreamCreate(&stream));
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (int i = 0; i < 2; i++) work<<<6, 64, 0, stream>>>();
    CHECK(hipStreamEndCapture(stream, &recorded));
    CHECK(hipGraphInstantiate(&graph, recorded, nullptr, nullptr, 0));
    CHECK(hipGraphLaunch(graph, stream)); // run_graph
    CHECK(hipStreamSynchronize(stream));
}

APART void through_plugin(const char *path, int groups) {
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(!plugin);
    reinterpret_cast<void (*)(void (*)(int), int)>(dlsym(plugin, "enter"))(launch, groups);
    CHECK(dlclose(plugin));
}

int main(int count, char **plugins) {
    step();                                                            // main step
    for (int bytes = 64; bytes < 9000; bytes *= 8) with_alloca(bytes); // main with_alloca
    recurse(2000);
    std::thread(in_thread).join();
    run_graph(); // main run_graph
    for (int i = 1; i < count; i++) through_plugin(plugins[i], 6 + i);
    finish();
}
