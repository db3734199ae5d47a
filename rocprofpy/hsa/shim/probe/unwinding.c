/* Reads from a binary's .eh_frame how to step from one x86-64 frame to its caller's.
 *
 * HIP keeps no frame pointers. libgcc's unwinder reads these tables anew at each step, which takes
 * microseconds, and libunwind is seldom installed. A rule from here is kept, and then costs two loads. */
#include <link.h>
#include <string.h>

#include "stacks.h"

#define MOST_REMEMBERED 8

enum { REGISTER_BP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16 };
enum { OP_DEREF = 0x06, OP_BP_PLUS = 0x76 };
/* The version and the three encodings with which every linker starts the search table. */
static const uint8_t USUAL_TABLE[] = {1, 0x1b, 0x03, 0x3b};

typedef struct {
    const uint8_t *at, *end;
} Bytes;

typedef struct {
    int64_t code_unit, data_unit;
    size_t address_bytes;
    bool has_extras;
    Bytes instructions;
} Common;

typedef struct {
    UnwindRule rule;
    bool is_outermost;
} Row;

static uint64_t fixed(Bytes *bytes, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes->at, size);
    bytes->at += size;
    return value;
}

static int64_t leb128(Bytes *bytes, bool is_signed) {
    uint64_t value = 0, shift = 0, byte;
    do {
        byte = *bytes->at++;
        value |= (byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 56);
    return is_signed && byte & 0x40 ? value | -1ull << shift : value;
}

static int64_t number(Bytes *bytes) { return leb128(bytes, false); }

static Bytes block(Bytes *bytes, size_t size) {
    bytes->at += size;
    return (Bytes){bytes->at - size, bytes->at};
}

static Bytes entry_at(const uint8_t *start) {
    Bytes bytes = {start, NULL};
    return block(&bytes, fixed(&bytes, 4));
}

static size_t encoded_bytes(uint8_t encoding) {
    return (encoding & 7) == 2 ? 2 : (encoding & 7) == 3 ? 4 : 8;
}

/* False for a signal's frame, and for what we do not know. */
static bool read_common(const uint8_t *start, Common *common) {
    Bytes bytes = entry_at(start);
    bytes.at += 5; /* its id and version */
    const char *letters = (const char *)block(&bytes, strlen((const char *)bytes.at) + 1).at;
    *common = (Common){.address_bytes = 8, .has_extras = *letters == 'z'};
    common->code_unit = number(&bytes);
    common->data_unit = leb128(&bytes, true);
    number(&bytes); /* the register of the return address */
    Bytes extras = block(&bytes, common->has_extras ? number(&bytes) : 0);
    for (letters += common->has_extras; *letters; letters++) {
        if (!common->has_extras || !strchr("LPR", *letters)) return false;
        size_t size = encoded_bytes(fixed(&extras, 1));
        if (*letters == 'P') extras.at += size;
        if (*letters == 'R') common->address_bytes = size;
    }
    common->instructions = bytes;
    return true;
}

static void set_frame_register(Row *row, int64_t which) {
    row->rule.frame = which == REGISTER_SP ? AT_SP : which == REGISTER_BP ? AT_BP : NO_CALLER;
}

static void save_register(Row *row, int64_t which, int64_t offset) {
    if (which != REGISTER_BP) return;
    row->rule.bp = BP_IN_FRAME;
    row->rule.bp_offset = offset;
}

static void restore_register(Row *row, int64_t which) {
    if (which == REGISTER_BP) row->rule.bp = BP_UNCHANGED;
}

/* GCC describes a frame that it has realigned by these two expressions. We know no others. */
static void set_frame_expression(Row *row, Bytes expression) {
    row->rule.frame = NO_CALLER;
    if (fixed(&expression, 1) != OP_BP_PLUS) return;
    row->rule.frame_offset = leb128(&expression, true);
    if (expression.at + 1 == expression.end && *expression.at == OP_DEREF) row->rule.frame = STORED_AT_BP;
}

static bool set_register_expression(Row *row, int64_t which, Bytes expression) {
    if (which != REGISTER_BP) return which != REGISTER_RETURN;
    if (fixed(&expression, 1) != OP_BP_PLUS) return false;
    row->rule.bp = BP_AT_BP;
    row->rule.bp_offset = leb128(&expression, true);
    return expression.at == expression.end;
}

/* Carries out one of DWARF's DW_CFA instructions that changes the row. False if we cannot follow it. */
static bool change_row(Row *row, uint8_t operation, Bytes *bytes, int64_t data_unit) {
    int64_t first = operation >= 0x80 ? operation & 0x3f : number(bytes);
    switch (operation >= 0x80 ? operation & 0xc0 : operation) {
    case 0x80: /* offset */
    case 0x05: /* offset_extended */ save_register(row, first, number(bytes) * data_unit); break;
    case 0x11: /* offset_extended_sf */ save_register(row, first, leb128(bytes, true) * data_unit); break;
    case 0xc0: /* restore */
    case 0x06: /* restore_extended */
    case 0x08: /* same_value */ restore_register(row, first); break;
    case 0x07: /* undefined */ row->is_outermost |= first == REGISTER_RETURN; break;
    case 0x0c: /* def_cfa */ row->rule.frame_offset = number(bytes); __attribute__((fallthrough));
    case 0x0d: /* def_cfa_register */ set_frame_register(row, first); break;
    case 0x0e: /* def_cfa_offset */ row->rule.frame_offset = first; break;
    case 0x0f: /* def_cfa_expression */ set_frame_expression(row, block(bytes, first)); break;
    case 0x10: /* expression */ return set_register_expression(row, first, block(bytes, number(bytes)));
    case 0x2e: /* GNU_args_size */ break;
    default: return false;
    }
    return true;
}

/* Follows the instructions up to the code that is `distance` bytes into the function. */
static bool follow(Row *row, Bytes bytes, const Common *common, int64_t distance) {
    Row remembered[MOST_REMEMBERED];
    for (int depth = 0; bytes.at < bytes.end && distance >= 0;) {
        uint8_t operation = fixed(&bytes, 1);
        if ((operation & 0xc0) == 0x40) { /* advance_loc */
            distance -= (operation & 0x3f) * common->code_unit;
        } else if (operation >= 0x02 && operation <= 0x04) { /* the same, by 1, 2 or 4 bytes */
            distance -= fixed(&bytes, 1 << (operation - 0x02)) * common->code_unit;
        } else if (operation == 0x0a && depth < MOST_REMEMBERED) { /* remember_state */
            remembered[depth++] = *row;
        } else if (operation == 0x0b && depth) { /* restore_state */
            *row = remembered[--depth];
        } else if (operation && !change_row(row, operation, &bytes, common->data_unit)) {
            return false;
        }
    }
    return true;
}

static UnwindRule rule_in_function(const uint8_t *description, uint64_t distance) {
    Bytes bytes = entry_at(description);
    Common common;
    Row row = {0};
    const uint8_t *link = bytes.at;
    if (!read_common(link - fixed(&bytes, 4), &common)) return row.rule;
    bytes.at += common.address_bytes; /* the function's start */
    if (distance >= fixed(&bytes, common.address_bytes)) return row.rule;
    if (common.has_extras) block(&bytes, number(&bytes));
    bool is_known = follow(&row, common.instructions, &common, 0) && follow(&row, bytes, &common, distance);
    return is_known && !row.is_outermost ? row.rule : (UnwindRule){0};
}

static UnwindRule rule_in_binary(const uint8_t *table, uintptr_t address) {
    if (!table || memcmp(table, USUAL_TABLE, sizeof USUAL_TABLE)) return (UnwindRule){0};
    const struct {
        int32_t start, description;
    } *functions = (const void *)(table + 12);
    int64_t wanted = address - (uintptr_t)table;
    uint32_t low = 0;
    for (uint32_t high = *(const uint32_t *)(table + 8); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (functions[middle].start <= wanted) low = middle + 1;
        else high = middle;
    }
    if (!low) return (UnwindRule){0};
    return rule_in_function(table + functions[low - 1].description, wanted - functions[low - 1].start);
}

typedef struct {
    uintptr_t address;
    CodePlace place;
} Search;

static int search_binary(struct dl_phdr_info *binary, size_t size, void *data) {
    (void)size;
    Search *search = data;
    const uint8_t *table = NULL;
    uintptr_t start = 0;
    bool holds_it = false;
    for (const ElfW(Phdr) *part = binary->dlpi_phdr; part < binary->dlpi_phdr + binary->dlpi_phnum; part++) {
        uintptr_t address = binary->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_GNU_EH_FRAME) table = (const uint8_t *)address;
        if (part->p_type != PT_LOAD) continue;
        start = start ?: address;
        holds_it |= search->address - address < part->p_memsz;
    }
    if (holds_it)
        search->place = (CodePlace){start, binary->dlpi_addr, rule_in_binary(table, search->address)};
    return holds_it;
}

CodePlace find_code(uintptr_t address) {
    Search search = {.address = address};
    dl_iterate_phdr(search_binary, &search);
    return search.place;
}

static int read_unloads(struct dl_phdr_info *binary, size_t size, void *unloads) {
    (void)size;
    *(uint64_t *)unloads = binary->dlpi_subs;
    return true;
}

uint64_t count_unloads(void) {
    uint64_t unloads = 0;
    dl_iterate_phdr(read_unloads, &unloads);
    return unloads;
}
