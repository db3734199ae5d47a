/* A library that calls back. Built with another NAME and ROOM, it has other frames at the same addresses. */
__attribute__((noinline)) static void NAME(void (*launch)(int), int groups) {
    _Alignas(64) volatile char aligned[ROOM];
    volatile char *varying = __builtin_alloca(groups); /* with both, GCC describes the frame by expressions */
    aligned[0] = varying[0] = 0;
    launch(groups + aligned[0]);
    aligned[0] = 1;
}

void enter(void (*launch)(int), int groups) {
    volatile char room[ROOM];
    room[0] = 0;
    NAME(launch, groups + room[0]);
    room[0] = 1;
}
