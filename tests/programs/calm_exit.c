/* Profiled or not, HIP 7.2 can corrupt the heap at exit if its signal thread is still at work. */
#include <stdlib.h>
#include <unistd.h>

static void let_it_finish(void) { usleep(50000); }

__attribute__((constructor)) static void before_main(void) { atexit(let_it_finish); }
