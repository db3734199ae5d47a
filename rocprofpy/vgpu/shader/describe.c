/* Puts instructions into words: for faults, and for tests to compare with LLVM's disassembler. */
#include "fault.h"
#include "shader/decode.h"

const char *name_prefix(const Instruction *in) {
    static const char *const PREFIXES[] = {"flat_", "scratch_", "global_", "buffer_"};
    return (in->opcode->code & CODE_FIELD & ~0xff) == VMEM(0) ? PREFIXES[in->segment] : "";
}

const char *missing_family(uint32_t first_word) {
    static const struct {
        uint32_t mask, first, last;
        const char *name;
    } FAMILIES[] = {
        {0xfc000000, 0xf0000000, 0xf0000000, "texture and image instructions"},
        {0xfc000000, 0xe8000000, 0xe8000000, "buffer instructions that convert formats (tbuffer)"},
        {0xfdfc0000, 0xe0000000, 0xe03c0000, "buffer instructions that convert formats"},
        {0xffff0000, 0xd3e20000, 0xd3ff0000, "sparse matrix instructions (v_smfmac)"},
        {0xfffc0000, 0xc1000000, 0xc2b00000, "scalar atomics"},
        {0xfc010000, 0xd8010000, 0xd8010000, "GDS and grid semaphores"},
    };
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++) {
        uint32_t bits = first_word & FAMILIES[i].mask;
        if (bits >= FAMILIES[i].first && bits <= FAMILIES[i].last) return FAMILIES[i].name;
    }
    return NULL;
}

static void print_registers(FILE *text, bool is_vector, unsigned index, unsigned count) {
    if (!count || (!is_vector && index >= ARCHITECTED_SCALARS)) return;
    char bank = !is_vector ? 's' : index >= FIRST_AGPR ? 'a' : 'v';
    fprintf(text, " %c%u+%u", bank, index % FIRST_AGPR, count);
}

/* Writes the name, then each register operand as FIRST+COUNT. Returns the length in bytes, or 0 if unknown.
 */
__attribute__((visibility("default"))) int rocprofpy_vgpu_describe(const uint32_t words[2], const char *chip,
                                                                   char *buffer, size_t size) {
    Instruction in;
    if (!decode(words, chip_named(chip), false, &in)) return 0;
    FILE *text = fmemopen(buffer, size, "w");
    fprintf(text, "%s%s", name_prefix(&in), in.opcode->name);
    print_registers(text, !in.target_is_scalar, in.target, in.target_registers);
    print_registers(text, false, in.mask_target, 2);
    for (const Operand *source = in.sources; source < in.sources + 3; source++)
        print_registers(text, source->is_vector, source->index, source->registers);
    print_registers(text, false, in.mask.index, in.mask.registers);
    fclose(text);
    return in.words * 4;
}
