/* The libc calls through which an open device file reaches the driver. Other files pass straight through. */
#undef _FILE_OFFSET_BITS

#include <errno.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver/allocations.h"
#include "driver/exact_sizes.h"
#include "driver/interpose.h"
#include "driver/machine.h"

enum { KFD_IOCTLS = 'K', DRM_IOCTLS = 'd' };

EXPORTED int ioctl(int descriptor, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    Gpu *gpu = _IOC_TYPE(request) == DRM_IOCTLS ? gpu_of_render_node(descriptor) : NULL;
    if (!gpu && (_IOC_TYPE(request) != KFD_IOCTLS || !is_device_file(descriptor)))
        return NEXT(ioctl)(descriptor, request, argument);
    /* The size in the request differs between ROCm versions, so only the number counts. */
    int result = gpu ? drm_ioctl(gpu, _IOC_NR(request), argument) : kfd_ioctl(_IOC_NR(request), argument);
    if (result < 0) errno = -result;
    return result < 0 ? -1 : 0;
}

EXPORTED void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset) {
    if (!(flags & MAP_ANONYMOUS) && is_device_file(descriptor))
        return map_device_file(address, size, protection, flags, offset);
    if (!address && protection == PROT_NONE && (flags & MAP_ANONYMOUS) && is_reserving_ragged_buffer)
        return reserve_for_buffer(size);
    /* Not through dlsym, which may allocate: allocators call mmap while they start. */
    return (void *)syscall(SYS_mmap, address, size, (long)protection, (long)flags, (long)descriptor, offset);
}

EXPORTED void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));
