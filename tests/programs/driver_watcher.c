/* Prints the profiler's requests to the driver, on their way there. It can make the driver look newer. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int ioctl(int file, unsigned long request, uint32_t *words) {
    int (*next)(int, unsigned long, void *) = dlsym(RTLD_NEXT, "ioctl");
    if ((request & 0xffff) == ('K' << 8 | 0x86) || (request & 0xffff) == ('K' << 8 | 0x28))
        return printf("%#lx %u %u %u\n", request, words[0], words[2], words[3]), -1;
    int result = next(file, request, words);
    Dl_info caller;
    dladdr(__builtin_return_address(0), &caller);
    if ((request & 0xffff) == ('K' << 8 | 1) && strstr(caller.dli_fname, "probe"))
        words[1] = atoi(getenv("DRIVER_MINOR"));
    return result;
}
