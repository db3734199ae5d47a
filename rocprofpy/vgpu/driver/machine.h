/* The GPUs of this process, as _launch.py described them in the folder $ROCPROFPY_VGPU. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "device/gpu.h"

enum { MAX_GPUS = 32, FIRST_RENDER_MINOR = 128 };

typedef struct {
    Gpu *gpus[MAX_GPUS];
    unsigned gpu_count;
} Machine;

extern Machine machine;

/* NULL when the process was not launched on a virtual machine. */
const char *machine_folder(void);
/* Brings the GPUs up, the first time that a device file is opened. */
void machine_start(void);
bool is_device_file(int descriptor);
Gpu *gpu_with_id(uint32_t gpu_id);

/* The driver's entry points. Like a kernel's, they return 0 or a negative errno. */
int kfd_ioctl(unsigned number, void *arguments);

void check_program(void);
