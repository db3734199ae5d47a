/* The GPUs of this process, as _launch.py described them in the folder $ROCPROFPY_VGPU. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "device/gpu.h"

enum { MAX_GPUS = 32, FIRST_RENDER_MINOR = 128 };

typedef struct {
    Gpu *gpus[MAX_GPUS];
    unsigned gpu_count;
    _Atomic int render_descriptors[MAX_GPUS]; /* libdrm's own */
} Machine;

extern Machine machine;

/* NULL when the process was not launched on a virtual machine. */
const char *machine_folder(void);
/* Brings the GPUs up, the first time that a device file is opened. */
void machine_start(void);
/* Whether it is /dev/kfd or a render node. */
bool is_device_file(int descriptor);
Gpu *gpu_of_render_node(int descriptor);
Gpu *gpu_of_file(const struct stat *status);
Gpu *gpu_with_id(uint32_t gpu_id);
void wake_all_gpus(void);

/* The driver's entry points. Like a kernel's, they return 0 or a negative errno. */
int kfd_ioctl(unsigned number, void *arguments);
int drm_ioctl(Gpu *gpu, unsigned number, void *arguments);

void check_program(void);
