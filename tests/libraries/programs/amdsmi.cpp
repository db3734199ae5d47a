// Prints how many GPUs amdsmi finds, as PyTorch asks before HIP has started.
#include <amd_smi/amdsmi.h>

#include <cstdio>
#include <vector>

int main() {
    uint32_t socket_count = 0, gpu_count = 0;
    if (amdsmi_init(AMDSMI_INIT_AMD_GPUS) || amdsmi_get_socket_handles(&socket_count, nullptr)) return 1;
    std::vector<amdsmi_socket_handle> sockets(socket_count);
    if (amdsmi_get_socket_handles(&socket_count, sockets.data())) return 1;
    for (amdsmi_socket_handle socket : sockets) {
        uint32_t count = 0;
        if (amdsmi_get_processor_handles(socket, &count, nullptr)) return 1;
        gpu_count += count;
    }
    std::printf("%u GPUs\n", gpu_count);
    return amdsmi_shut_down();
}
