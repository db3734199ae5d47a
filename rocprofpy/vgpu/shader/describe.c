/* Puts instructions into words: for faults, and for tests to compare with LLVM's disassembler. */
#include "shader/decode.h"
#include "shader/scalar_floats.h"

bool name_instruction(const uint32_t words[LONGEST_INSTRUCTION], const Chip *chip, char *name, size_t size) {
    static const char *const PREFIXES[] = {"flat_", "scratch_", "global_", "buffer_"};
    Decoder decoder = start_decoder(words, chip);
    OpcodeNames first, second;
    if (!decoder.format || !look_up_names(chip->instructions, decoder.encoding, decoder.number, &first))
        return false;
    if (decoder.encoding != DUAL) {
        bool has_prefix = decoder.encoding == FLAT || decoder.encoding == BUFFER;
        snprintf(name, size, "%s%s", has_prefix ? PREFIXES[segment_of(&decoder)] : "", first.shown);
        return true;
    }
    if (!look_up_names(chip->instructions, DUAL, second_dual_number(&decoder), &second)) return false;
    snprintf(name, size, "v_dual%s::v_dual%s", first.shown + 1, second.shown + 1);
    return true;
}

static void print_registers(FILE *text, bool is_vector, unsigned index, unsigned count) {
    if (!count || (!is_vector && index >= ARCHITECTED_SCALARS)) return;
    char bank = !is_vector ? 's' : index >= FIRST_AGPR ? 'a' : 'v';
    fprintf(text, " %c%u+%u", bank, index % FIRST_AGPR, count);
}

static void print_sources(FILE *text, const Operand sources[3]) {
    for (const Operand *source = sources; source < sources + 3; source++)
        print_registers(text, source->is_vector, source->index, source->registers);
}

/*
 * Writes the name, if there is one, then each register operand as FIRST+COUNT. Returns the length in bytes,
 * or 0 if the instruction is not simulated.
 */
__attribute__((visibility("default"))) int rocprofpy_vgpu_describe(const uint32_t words[LONGEST_INSTRUCTION],
                                                                   const char *chip_name, unsigned lanes,
                                                                   char *buffer, size_t size) {
    const Chip *chip = chip_named(chip_name);
    Instruction in;
    if (!name_instruction(words, chip, buffer, size) || !decode(words, chip, lanes, &in)) return 0;
    FILE *text = fmemopen(buffer, size, "a");
    if (runs_on_scalars(&in)) print_registers(text, false, in.scalar_result, in.target_registers);
    else print_registers(text, !in.target_is_scalar, in.target, in.target_registers);
    print_registers(text, false, in.mask_target, lanes / 32);
    print_sources(text, in.sources);
    print_registers(text, false, in.mask.index, in.mask.registers);
    Encoding encoding = start_decoder(words, chip).encoding;
    if (encoding == DUAL) print_registers(text, true, in.second.target, 1);
    if (encoding == DUAL || encoding == SCALED_MATRIX) print_sources(text, in.second.sources);
    fclose(text);
    return in.words * 4;
}
