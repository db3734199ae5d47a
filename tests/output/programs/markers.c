/* A mark, and two nested ranges inside one that is started and stopped. It needs no ROCTx library. */
#include <dlfcn.h>
#include <stdint.h>

#define ROCTX(result, name, ...) ((result(*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, "roctx" #name))

int main(void) {
    ROCTX(void, MarkA, const char *)("start");
    uint64_t whole = ROCTX(uint64_t, RangeStartA, const char *)("whole, \"quoted\"");
    ROCTX(int, RangePushA, const char *)("outer");
    ROCTX(int, RangePushA, const char *)("inner");
    ROCTX(int, RangePop, void)();
    ROCTX(int, RangePop, void)();
    ROCTX(void, RangeStop, uint64_t)(whole);
}
