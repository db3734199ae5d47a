/* Reads the tables of a loaded library, and points its imports elsewhere. */
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <sys/mman.h>

#define PAGE 4096ul

/* A loaded library or program. */
typedef struct {
    const struct dl_phdr_info *place;
    const Elf64_Dyn *dynamic;
    Elf64_Sym *symbols;
    const char *names;
    const uint32_t *hash;
} Image;

static inline uint64_t dynamic_value(const Image *image, int64_t tag) {
    for (const Elf64_Dyn *entry = image->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag) return entry->d_un.d_val;
    return 0;
}

/* The loader has added the base already, unless the dynamic section is read-only. */
static inline void *dynamic_table(const Image *image, int64_t tag) {
    uint64_t value = dynamic_value(image, tag), base = image->place->dlpi_addr;
    return (void *)(value && value < base ? base + value : value);
}

static inline const Elf64_Phdr *segment_of(const struct dl_phdr_info *place, uint32_t type,
                                           const void *address) {
    for (const Elf64_Phdr *own = place->dlpi_phdr; own < place->dlpi_phdr + place->dlpi_phnum; own++)
        if (own->p_type == type &&
            (!address || (uint64_t)address - place->dlpi_addr - own->p_vaddr < own->p_memsz))
            return own;
    return NULL;
}

static inline Image image_of(const struct dl_phdr_info *place) {
    const Elf64_Phdr *dynamic = segment_of(place, PT_DYNAMIC, NULL);
    Image image = {.place = place, .dynamic = dynamic ? (void *)(place->dlpi_addr + dynamic->p_vaddr) : NULL};
    image.symbols = dynamic_table(&image, DT_SYMTAB);
    image.names = dynamic_table(&image, DT_STRTAB);
    image.hash = dynamic_table(&image, DT_GNU_HASH);
    return image;
}

static inline int protection_of(const struct dl_phdr_info *place, const void *address) {
    const Elf64_Phdr *loaded = segment_of(place, PT_LOAD, address);
    const Elf64_Phdr *sealed = segment_of(place, PT_GNU_RELRO, address);
    uint64_t sealed_end = sealed ? (place->dlpi_addr + sealed->p_vaddr + sealed->p_memsz) & -PAGE : 0;
    if ((uint64_t)address < sealed_end) return PROT_READ;
    return PROT_READ | (loaded->p_flags & PF_W ? PROT_WRITE : 0) | (loaded->p_flags & PF_X ? PROT_EXEC : 0);
}

static inline void overwrite(const Image *image, uint64_t *word, uint64_t value) {
    if (*word == value) return;
    int protection = protection_of(image->place, word);
    void *page = (void *)((uint64_t)word & -PAGE);
    if (mprotect(page, PAGE, protection | PROT_WRITE)) return;
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
    mprotect(page, PAGE, protection);
}

/* The address that an import of this name is to have, or zero to leave it. */
typedef uint64_t (*Replacement)(const char *name);

static inline void rebind_table(const Image *image, int64_t table_tag, int64_t size_tag, uint64_t skipped,
                                Replacement replacement) {
    const Elf64_Rela *table = dynamic_table(image, table_tag);
    for (uint64_t i = skipped, count = dynamic_value(image, size_tag) / sizeof *table; i < count; i++) {
        uint32_t type = ELF64_R_TYPE(table[i].r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
        const Elf64_Sym *symbol = &image->symbols[ELF64_R_SYM(table[i].r_info)];
        uint64_t ours = symbol->st_shndx == SHN_UNDEF ? replacement(image->names + symbol->st_name) : 0;
        if (ours) overwrite(image, (uint64_t *)(image->place->dlpi_addr + table[i].r_offset), ours);
    }
}

static inline void rebind(const Image *image, Replacement replacement) {
    rebind_table(image, DT_JMPREL, DT_PLTRELSZ, 0, replacement);
    rebind_table(image, DT_RELA, DT_RELASZ, dynamic_value(image, DT_RELACOUNT), replacement);
}

/* Until no other thread is still relocating a library that has been listed. */
static inline void wait_for_loader(void) { dladdr((void *)wait_for_loader, &(Dl_info){0}); }
