/* Names a kernel for a fault. A loaded code object still starts with its ELF header and dynamic symbols. */
#include <dlfcn.h>
#include <elf.h>
#include <inttypes.h>
#include <string.h>

#include "device/dispatch.h"

typedef struct {
    const uint8_t *bytes;
    uint64_t size;
} Image;

static const void *part_of(Image image, uint64_t offset, uint64_t size) {
    return offset < image.size && size <= image.size - offset ? image.bytes + offset : NULL;
}

static uint64_t dynamic_value(Image image, int64_t tag) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image.bytes;
    for (unsigned i = 0; i < header->e_phnum; i++) {
        const Elf64_Phdr *segment = part_of(image, header->e_phoff + i * sizeof *segment, sizeof *segment);
        if (!segment || segment->p_type != PT_DYNAMIC) continue;
        const Elf64_Dyn *entries = part_of(image, segment->p_vaddr, segment->p_filesz);
        for (size_t j = 0; entries && j < segment->p_filesz / sizeof *entries; j++)
            if (entries[j].d_tag == tag) return entries[j].d_un.d_val;
    }
    return image.size;
}

static const char *symbol_at(Image image, uint64_t offset) {
    const uint32_t *hash_table = part_of(image, dynamic_value(image, DT_HASH), 8);
    uint32_t count = hash_table ? hash_table[1] : 0;
    const Elf64_Sym *symbols = part_of(image, dynamic_value(image, DT_SYMTAB), count * sizeof *symbols);
    for (uint32_t i = 0; symbols && i < count; i++)
        if (symbols[i].st_value == offset)
            return part_of(image, dynamic_value(image, DT_STRTAB) + symbols[i].st_name, 1);
    return NULL;
}

const char *kernel_symbol(const Gpu *gpu, uint64_t address) {
    const Mapping *mapping = search_mappings(&gpu->memory, address);
    if (!mapping) return NULL;
    int64_t offset = address - mapping->address;
    for (int64_t start = offset & -PAGE_BYTES; start >= 0; start -= PAGE_BYTES)
        if (memcmp(mapping->bytes + start, ELFMAG, SELFMAG) == 0)
            return symbol_at((Image){mapping->bytes + start, mapping->size - start}, offset - start);
    return NULL;
}

void name_kernel(const Gpu *gpu, uint64_t kernel_object, char *name, size_t size) {
    const char *symbol = kernel_symbol(gpu, kernel_object);
    if (!symbol) {
        snprintf(name, size, "%#" PRIx64 " (no symbol)", kernel_object);
        return;
    }
    snprintf(name, size, "%.*s", (int)strcspn(symbol, "."), symbol);
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    char *(*demangle)(const char *, char *, size_t *, int *) =
        library ? dlsym(library, "__cxa_demangle") : NULL;
    const char *readable = demangle && strncmp(name, "_Z", 2) == 0 ? demangle(name, NULL, NULL, NULL) : NULL;
    if (readable) snprintf(name, size, "%s", readable);
}
