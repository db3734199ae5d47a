/* The counter registers of each hardware block. They are the same on every simulated chip. */
#pragma once

#include <stdint.h>

enum {
    GRBM_GFX_INDEX = 0xc200,
    CP_PERFMON_CNTL = 0xd808,
    SQ_PERFCOUNTER_CTRL = 0xd9e0,
    SQ_PERFCOUNTER_MASK = 0xd9e1,
    RLC_PERFMON_CLK_CNTL = 0xdcbf,
};

enum { MAX_SLOTS = 8 };

typedef enum { ONE_PER_XCC, ONE_PER_ENGINE, ONE_PER_CU, ONE_PER_CHANNEL } Placement;

typedef struct {
    const char *name;
    Placement placement;
    uint16_t event_mask;
    uint16_t selects[MAX_SLOTS], lows[MAX_SLOTS];
    int high_after_low;
} BlockRegisters;

// clang-format off
static const BlockRegisters BLOCKS[] = {
    {"SQ", ONE_PER_ENGINE, 0x1ff,
     {0xd9c0, 0xd9c1, 0xd9c2, 0xd9c3, 0xd9c4, 0xd9c5, 0xd9c6, 0xd9c7},
     {0xd1c0, 0xd1c2, 0xd1c4, 0xd1c6, 0xd1c8, 0xd1ca, 0xd1cc, 0xd1ce}, 1},
    {"SPI", ONE_PER_ENGINE, 0x3ff,
     {0xd980, 0xd981, 0xd982, 0xd983, 0xd988, 0xd989},
     {0xd181, 0xd183, 0xd185, 0xd187, 0xd189, 0xd18b}, -1},
    {"TA", ONE_PER_CU, 0xff, {0xdac0, 0xdac2}, {0xd2c0, 0xd2c2}, 1},
    {"TD", ONE_PER_CU, 0xff, {0xdb00, 0xdb02}, {0xd300, 0xd302}, 1},
    {"TCP", ONE_PER_CU, 0x3ff, {0xdb40, 0xdb42, 0xdb44, 0xdb45}, {0xd340, 0xd342, 0xd344, 0xd346}, 1},
    {"TCC", ONE_PER_CHANNEL, 0x3ff, {0xdb80, 0xdb82, 0xdb84, 0xdb85}, {0xd380, 0xd382, 0xd384, 0xd386}, 1},
    /* These count only cycles. They are here so that a fault can name them. */
    {"TCA", ONE_PER_CHANNEL, 0x3ff, {0xdb90, 0xdb92, 0xdb94, 0xdb95}, {0xd390, 0xd392, 0xd394, 0xd396}, 1},
    {"GRBM", ONE_PER_XCC, 0x3f, {0xd840, 0xd841}, {0xd040, 0xd043}, 1},
    {"CPC", ONE_PER_XCC, 0x3ff, {0xd809, 0xd803}, {0xd006, 0xd004}, 1},
    {"CPF", ONE_PER_XCC, 0x3ff, {0xd807, 0xd805}, {0xd00a, 0xd008}, 1},
};
// clang-format on
