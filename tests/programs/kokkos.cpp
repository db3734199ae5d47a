// Debian's Kokkos has no HIP backend, so the body of a loop does what that would: it launches a kernel.
#include <hip/hip_runtime_api.h>

#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>

int main(int count, char **words) {
    Kokkos::ScopeGuard kokkos(count, words);
    void *memory;
    if (hipMalloc(&memory, 4096)) return 1;
    Kokkos::Profiling::ProfilingSection section("section");
    section.start();
    Kokkos::Profiling::pushRegion("solve");
    Kokkos::parallel_for("fill", 1, [=](int) { (void)hipMemsetAsync(memory, 1, 4096, nullptr); });
    Kokkos::Profiling::popRegion();
    section.stop();
    int sum = 0;
    Kokkos::parallel_reduce("sum", 10, [](int i, int &own) { own += i; }, sum);
    Kokkos::parallel_scan("scan", 10, [](int, int &own, bool) { own++; });
    Kokkos::Profiling::markEvent("done");
    return hipDeviceSynchronize() || sum != 45;
}
