/* Preloaded, stands in for the events of a driver that migrates pages, which the virtual GPU's does not.
 * The lines are in the formats of linux/kfd_ioctl.h. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>

#define KFD_IOC_SMI_EVENTS 0xc0084b1f

int ioctl(int descriptor, unsigned long request, uint32_t *arguments) {
    int (*next)(int, unsigned long, void *) = dlsym(RTLD_NEXT, "ioctl"), ends[2];
    if ((uint32_t)request != KFD_IOC_SMI_EVENTS) return next(descriptor, request, arguments);
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) return -1;
    /* Enough of them that some line lies across two reads. */
    for (int i = 0; i < 150; i++) dprintf(ends[1], "b %d -7 @7f0000100(2) %x 2\n", 9000 + i, arguments[0]);
    dprintf(ends[1],
            "7 1000 -7 @7f0000001(%1$x) W\n"
            "5 1100 -7 @7f0000000(200) 0->%1$x 0:ffffffff 1\n"
            "6 1500 -7 @7f0000000(200) 0->%1$x 1 0\n"
            "8 1600 -7 @7f0000001(%1$x) M\n"
            "2 a:b\n"
            "9 2000 -7 %1$x 1\n"
            "a 2100 -7 %1$x R\n"
            "a 2900 -7 %1$x %2$c\n"
            "5 3000 -7 @7f0000400(1) %1$x->0 0:0 0\n"
            "e 4000 -7 12\n",
            arguments[0], 0);
    arguments[1] = ends[0];
    return 0;
}
