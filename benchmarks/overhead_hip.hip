// Prints the nanoseconds for each launch or call: the best of five rounds. Arguments: which, and how many.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define CHECK(call) ((call) ? std::exit(1) : void())

using Round = std::function<void()>;
constexpr long GRAPH_NODES = 4096;

__global__ void empty() {}

static std::vector<hipStream_t> make_streams(int count) {
    std::vector<hipStream_t> streams(count);
    for (hipStream_t &stream : streams) CHECK(hipStreamCreate(&stream));
    return streams;
}

static void launch(long count, const std::vector<hipStream_t> &streams) {
    for (long n = 0; n < count; n++) empty<<<1, 1, 0, streams[n % streams.size()]>>>();
}

static Round calls(long count) {
    return [=] {
        for (long n = 0; n < count; n++) CHECK(hipGetLastError());
    };
}

static Round launches(long count) {
    return [=] { launch(count, {nullptr}); };
}

static Round two_streams(long count) {
    return [=, streams = make_streams(2)] { launch(count, streams); };
}

// HIP gives all streams four queues between them.
static Round eight_threads(long count) {
    return [=, streams = make_streams(8)] {
        std::vector<std::thread> threads;
        for (hipStream_t stream : streams)
            threads.emplace_back([=] {
                launch(count / 8, {stream});
                CHECK(hipStreamSynchronize(stream));
            });
        for (std::thread &thread : threads) thread.join();
    };
}

static Round graphs(long count) {
    hipStream_t stream = make_streams(1)[0];
    hipGraph_t recorded;
    hipGraphExec_t graph;
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    launch(GRAPH_NODES, {stream});
    CHECK(hipStreamEndCapture(stream, &recorded));
    CHECK(hipGraphInstantiate(&graph, recorded, nullptr, nullptr, 0));
    return [=] {
        for (long n = 0; n < count; n += GRAPH_NODES) {
            CHECK(hipGraphLaunch(graph, stream));
            CHECK(hipStreamSynchronize(stream));
        }
    };
}

int main(int, char **words) {
    const std::map<std::string, Round (*)(long)> cases = {{"calls", calls},
                                                          {"launches", launches},
                                                          {"two-streams", two_streams},
                                                          {"eight-threads", eight_threads},
                                                          {"graphs", graphs}};
    const long count = std::stol(words[2]);
    const Round run_round = cases.at(words[1])(count);
    double best = 1e18;
    for (int round = 0; round <= 5; round++) {
        auto begun = std::chrono::steady_clock::now();
        run_round();
        CHECK(hipDeviceSynchronize());
        std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - begun;
        if (round) best = std::min(best, taken.count() / count);
    }
    std::printf("%f\n", best);
}
