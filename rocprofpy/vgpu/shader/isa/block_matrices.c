#include "shader/isa/block_matrices.h"

#include "shader/affine.h"
#include "shader/isa/small_floats.h"

enum { SCALE_PREFIX = 0x2c, VOP3P_BITS = 0x1a7, BLOCK = 32 };

void find_scaled_matrix(Decoder *decoder) {
    if (is_radeon(decoder) || decoder->number != SCALE_PREFIX || field(decoder, 95, 87) != VOP3P_BITS) return;
    decoder->encoding = SCALED_MATRIX;
    decoder->number = field(decoder, 86, 80);
}

static Operand decode_scale(Decoder *prefix, unsigned position) {
    Operand scale = decode_operand(prefix, field(prefix, 40 + 9 * position, 32 + 9 * position), F32);
    scale.select = flag(prefix, 11 + position) | flag(prefix, 59 + position) << 1;
    if (scale.is_vector) prefix->in->rows_read |= rows_from(scale.index, 1);
    return scale;
}

/* The formats are in the fields with which other matrix instructions broadcast. */
void decode_block_matrix(Decoder *decoder, Decoder *prefix) {
    Instruction *in = decoder->in;
    unsigned formats[] = {field(decoder, 10, 8), field(decoder, 63, 61)};
    for (unsigned i = 0; i < 2; i++) {
        decoder->failed |= formats[i] > AS_FP4;
        in->sources[i].registers = FLOAT_LAYOUTS[formats[i]].bits;
        in->second.sources[i] = prefix ? decode_scale(prefix, i) : constant(bits_of_float(1));
    }
    in->second.sources[2] = vector_registers(0, 0);
    in->immediate = formats[0] | formats[1] << 8;
    if (formats[0] > AS_BF8 && formats[1] > AS_BF8) in->event = EVENT_mfma_f6f4;
}

/* A vector register gives the byte that op_sel names, and a scalar the exponent that it has as a float. */
static double scale_in_lane(const Wave *wave, const Operand *scales, unsigned lane) {
    return scale_from_byte(scales->is_vector ? wave->v[scales->index][lane] >> 8 * scales->select
                                             : scalar32(wave, scales) >> 23);
}

/*
 * Each group of n lanes holds 32 values of k, and the scales of the block with its own number. With 8 bits,
 * its values are two runs of 16, half of k apart.
 */
void unpack_blocks(const Wave *wave, const Instruction *in, bool is_b, double *values) {
    const MatrixShape *shape = &in->opcode->matrix;
    const Operand *scales = &in->second.sources[is_b];
    FloatFormat format = in->immediate >> 8 * is_b & 0xff;
    unsigned bits = FLOAT_LAYOUTS[format].bits, run = bits == 8 ? BLOCK / 2 : BLOCK,
             groups = LANES / shape->n;
    for (unsigned i = 0; i < shape->n; i++) {
        for (unsigned k = 0; k < shape->k; k += run) {
            unsigned lane = i + shape->n * (k / run % groups), first = k / run / groups * run;
            double scale = scale_in_lane(wave, scales, i + shape->n * (k / BLOCK));
            for (unsigned item = first; item < first + run; item++)
                *values++ =
                    scale * float_from_small(
                                bits_at(&wave->v[in->sources[is_b].index], lane, item * bits, bits), format);
        }
    }
}
