/* Some Instinct GPUs have a Peak TOPS Limiter, under which some counters do not count. The driver turns it
 * off on request, and back on when the process ends. Drivers and GPUs without one refuse, which is as good.
 */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "probe.h"

typedef struct {
    uint32_t major, minor;
} DriverVersion;

typedef struct {
    uint32_t operation, padding, gpu_id, enable, unused[6];
} ProfilerRequest;

enum { GET_VERSION = 0x01, PROFILER = 0x28, PROFILER_BEFORE_1_23 = 0x86 };
enum { CONTROL_LIMITER = 3 };

void throttle_turn_off(const Gpu *gpu) {
    ProfilerRequest request = {.operation = CONTROL_LIMITER};
    if (hsa.hsa_agent_get_info(gpu->agent, HSA_AMD_AGENT_INFO_DRIVER_UID, &request.gpu_id)) return;
    int driver = open("/dev/kfd", O_RDWR | O_CLOEXEC);
    if (driver < 0) return;
    DriverVersion version = {0};
    ioctl(driver, _IOR('K', GET_VERSION, DriverVersion), &version);
    int number = version.major > 1 || version.minor >= 23 ? PROFILER : PROFILER_BEFORE_1_23;
    ioctl(driver, _IOWR('K', number, ProfilerRequest), &request);
    close(driver);
}
