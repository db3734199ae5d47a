#include "device/perfmon_blocks.h"

enum {
    SQ_PERFCOUNTER_CTRL = 0xd9e0,
    SQ_PERFCOUNTER_MASK,
    SQ_PERFCOUNTER_CTRL2,
    RLC_PERFMON_CLK_CNTL = 0xdcbf
};
enum { COMPUTE_SHADERS = 1 << 6, FIRST_COMPUTE_ADDRESS_SPACE = 2 << 8 };

// clang-format off
#define SQ_LOWS {0xd1c0, 0xd1c2, 0xd1c4, 0xd1c6, 0xd1c8, 0xd1ca, 0xd1cc, 0xd1ce}
#define L2_LOWS {0xd380, 0xd382, 0xd384, 0xd386}
#define COMMON_BLOCKS                                                                             \
    {"TA", ONE_PER_CU, 0xff, {0xdac0, 0xdac2}, {0xd2c0, 0xd2c2}, 1},                               \
    {"TD", ONE_PER_CU, 0xff, {0xdb00, 0xdb02}, {0xd300, 0xd302}, 1},                               \
    {"TCP", ONE_PER_CU, 0x3ff, {0xdb40, 0xdb42, 0xdb44, 0xdb45}, {0xd340, 0xd342, 0xd344, 0xd346}, 1}, \
    {"GRBM", ONE_PER_XCC, 0x3f, {0xd840, 0xd841}, {0xd040, 0xd043}, 1}
#define RADEON_SQ {"SQ", ONE_PER_WGP, 0x1ff, {0xd9c0, 0xd9c2, 0xd9c4, 0xd9c6, 0xd9c8, 0xd9ca, 0xd9cc, 0xd9ce}, SQ_LOWS, 0}
#define RADEON_FILTERS {{SQ_PERFCOUNTER_CTRL, COMPUTE_SHADERS}, {SQ_PERFCOUNTER_CTRL2, FIRST_COMPUTE_ADDRESS_SPACE}}

/* GRBM, TCA, CPC and CPF count only cycles. They are here so that a fault can name them. */
const CounterRegisters GFX9_COUNTERS = {
    .copy_control = 0x02002500,
    .filters = {{SQ_PERFCOUNTER_CTRL, COMPUTE_SHADERS}, {SQ_PERFCOUNTER_MASK, UINT32_MAX}, {RLC_PERFMON_CLK_CNTL}},
    .blocks = {
        {"SQ", ONE_PER_ENGINE, 0x1ff, {0xd9c0, 0xd9c1, 0xd9c2, 0xd9c3, 0xd9c4, 0xd9c5, 0xd9c6, 0xd9c7}, SQ_LOWS, 1},
        {"SPI", ONE_PER_ENGINE, 0x3ff,
         {0xd980, 0xd981, 0xd982, 0xd983, 0xd988, 0xd989},
         {0xd181, 0xd183, 0xd185, 0xd187, 0xd189, 0xd18b}, -1},
        {"TCC", ONE_PER_CHANNEL, 0x3ff, {0xdb80, 0xdb82, 0xdb84, 0xdb85}, L2_LOWS, 1},
        {"TCA", ONE_PER_CHANNEL, 0x3ff, {0xdb90, 0xdb92, 0xdb94, 0xdb95}, {0xd390, 0xd392, 0xd394, 0xd396}, 1},
        {"CPC", ONE_PER_XCC, 0x3ff, {0xd809, 0xd803}, {0xd006, 0xd004}, 1},
        {"CPF", ONE_PER_XCC, 0x3ff, {0xd807, 0xd805}, {0xd00a, 0xd008}, 1},
        COMMON_BLOCKS,
    },
};

const CounterRegisters GFX11_COUNTERS = {
    .copy_control = 0x00000200,
    .channel_slots = 32,
    .filters = RADEON_FILTERS,
    .blocks = {RADEON_SQ, {"GL2C", ONE_PER_CHANNEL, 0x3ff, {0xdb80, 0xdb82, 0xdb84, 0xdb85}, L2_LOWS, 1}, COMMON_BLOCKS},
};

const CounterRegisters GFX12_COUNTERS = {
    .copy_control = 0x06006200,
    .channel_slots = 32,
    .filters = RADEON_FILTERS,
    .blocks = {RADEON_SQ, {"GL2C", ONE_PER_CHANNEL, 0x3ff, {0xdb80, 0xdb82, 0xdb84, 0xdb86}, L2_LOWS, 1}, COMMON_BLOCKS},
};
// clang-format on
