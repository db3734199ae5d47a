/* Data-parallel primitives: a lane takes its first source from another. A row here is 16 lanes. */
#include "shader/dpp.h"

enum { NO_LANE = -1, UNKNOWN_CONTROL = -2 };

static int source_lane(unsigned control, int lane) {
    int row = lane & ~15, column = lane & 15, amount = control & 15;
    switch (control) {
    case 0x000 ... 0x0ff: return (lane & ~3) | (control >> (lane & 3) * 2 & 3);  /* quad_perm */
    case 0x101 ... 0x10f: return column + amount < 16 ? lane + amount : NO_LANE; /* row_shl */
    case 0x111 ... 0x11f: return column >= amount ? lane - amount : NO_LANE;     /* row_shr */
    case 0x121 ... 0x12f: return row | ((column - amount) & 15);                 /* row_ror */
    case 0x130: return lane < LANES - 1 ? lane + 1 : NO_LANE;                    /* wave_shl */
    case 0x134: return (lane + 1) % LANES;                                       /* wave_rol */
    case 0x138: return lane > 0 ? lane - 1 : NO_LANE;                            /* wave_shr */
    case 0x13c: return (lane + LANES - 1) % LANES;                               /* wave_ror */
    case 0x140: return lane ^ 15;                                                /* row_mirror */
    case 0x141: return lane ^ 7;                                                 /* row_half_mirror */
    case 0x142: return row ? row - 1 : NO_LANE;                                  /* row_bcast:15 */
    case 0x143: return lane >= 32 ? 31 : NO_LANE;                                /* row_bcast:31 */
    case 0x150 ... 0x15f: return row | amount;                                   /* row_newbcast, row_share */
    case 0x160 ... 0x16f: return lane ^ amount;                                  /* row_xmask */
    case DPP8 ... 2 * DPP8 - 1: return (lane & ~7) | (control >> (lane & 7) * 3 & 7);
    default: return UNKNOWN_CONTROL;
    }
}

bool is_dpp_control(unsigned control, bool is_radeon) {
    bool crosses_rows = control >= 0x130 && control <= 0x143 && control / 2 != 0x140 / 2;
    return source_lane(control, 0) != UNKNOWN_CONTROL && (is_radeon ? !crosses_rows : control < 0x160);
}

uint64_t apply_dpp_to(Row *source, unsigned rows, const Instruction *in, uint64_t active) {
    Row original[2];
    memcpy(original, source, rows * sizeof(Row));
    uint64_t writing = 0;
    for (int lane = 0; lane < in->lanes; lane++) {
        int from = source_lane(in->dpp_control, lane);
        bool is_valid = from >= 0 && (in->dpp_reads_inactive || (active >> from & 1));
        bool is_enabled = (in->dpp_rows >> lane / 16 & 1) && (in->dpp_banks >> lane / 4 % 4 & 1);
        for (unsigned row = 0; row < rows; row++) source[row][lane] = is_valid ? original[row][from] : 0;
        writing |= (uint64_t)(is_enabled && (is_valid || in->dpp_zeroes)) << lane;
    }
    return writing & active;
}
