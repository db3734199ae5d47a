/* Gives the interposer the place that preloading would have given it, in a script that profiles itself.
 *
 * It was opened with RTLD_GLOBAL, so most libraries that come later bind to it. This rebinds the others. */
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "interposer.h"

#define PAGE 4096ul

/* A loaded library or program. */
typedef struct {
    const struct dl_phdr_info *place;
    const Elf64_Dyn *dynamic;
    Elf64_Sym *symbols;
    const char *names;
    const uint32_t *hash;
} Image;

static uint64_t dynamic_value(const Image *image, int64_t tag) {
    for (const Elf64_Dyn *entry = image->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag) return entry->d_un.d_val;
    return 0;
}

/* The loader has added the base already, unless the dynamic section is read-only. */
static void *dynamic_table(const Image *image, int64_t tag) {
    uint64_t value = dynamic_value(image, tag), base = image->place->dlpi_addr;
    return (void *)(value && value < base ? base + value : value);
}

static const Elf64_Phdr *segment_of(const struct dl_phdr_info *place, uint32_t type, const void *address) {
    for (const Elf64_Phdr *own = place->dlpi_phdr; own < place->dlpi_phdr + place->dlpi_phnum; own++)
        if (own->p_type == type &&
            (!address || (uint64_t)address - place->dlpi_addr - own->p_vaddr < own->p_memsz))
            return own;
    return NULL;
}

static Image image_of(const struct dl_phdr_info *place) {
    const Elf64_Phdr *dynamic = segment_of(place, PT_DYNAMIC, NULL);
    Image image = {.place = place, .dynamic = dynamic ? (void *)(place->dlpi_addr + dynamic->p_vaddr) : NULL};
    image.symbols = dynamic_table(&image, DT_SYMTAB);
    image.names = dynamic_table(&image, DT_STRTAB);
    image.hash = dynamic_table(&image, DT_GNU_HASH);
    return image;
}

/* The image's next definition of a name, of which each version has one. dlsym would take the loader's other
 * lock, in the wrong order. */
static Elf64_Sym *find_definition(const Image *image, const char *name, const Elf64_Sym *after) {
    if (!image->hash) return NULL;
    uint32_t hash = 5381, bucket_count = image->hash[0], first = image->hash[1], bloom_words = image->hash[2];
    for (const char *at = name; *at; at++) hash = hash * 33 + (uint8_t)*at;
    const uint32_t *buckets = image->hash + 4 + 2 * bloom_words, *chain = buckets + bucket_count;
    for (uint32_t index = buckets[hash % bucket_count]; index; index++) {
        Elf64_Sym *symbol = &image->symbols[index];
        if ((!after || symbol > after) && !strcmp(image->names + symbol->st_name, name)) return symbol;
        if (chain[index - first] & 1) break;
    }
    return NULL;
}

static int protection_of(const struct dl_phdr_info *place, const void *address) {
    const Elf64_Phdr *loaded = segment_of(place, PT_LOAD, address);
    const Elf64_Phdr *sealed = segment_of(place, PT_GNU_RELRO, address);
    uint64_t sealed_end = sealed ? (place->dlpi_addr + sealed->p_vaddr + sealed->p_memsz) & -PAGE : 0;
    if ((uint64_t)address < sealed_end) return PROT_READ;
    return PROT_READ | (loaded->p_flags & PF_W ? PROT_WRITE : 0) | (loaded->p_flags & PF_X ? PROT_EXEC : 0);
}

static void overwrite(const Image *image, uint64_t *word, uint64_t value) {
    if (*word == value) return;
    int protection = protection_of(image->place, word);
    void *page = (void *)((uint64_t)word & -PAGE);
    if (mprotect(page, PAGE, protection | PROT_WRITE)) return;
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
    mprotect(page, PAGE, protection);
}

static struct dl_phdr_info own_place;
static Image own;
static bool takes_dlsym;

static uint64_t our_function(const char *name) {
    const Elf64_Sym *symbol = find_definition(&own, name, NULL);
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !strcmp(name, "_init") ||
        !strcmp(name, "_fini") || (!takes_dlsym && !strcmp(name, "dlsym")))
        return 0;
    return own_place.dlpi_addr + symbol->st_value;
}

static void rebind(const Image *image, int64_t table_tag, int64_t size_tag, uint64_t skipped) {
    const Elf64_Rela *table = dynamic_table(image, table_tag);
    for (uint64_t i = skipped, count = dynamic_value(image, size_tag) / sizeof *table; i < count; i++) {
        uint32_t type = ELF64_R_TYPE(table[i].r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
        const Elf64_Sym *symbol = &image->symbols[ELF64_R_SYM(table[i].r_info)];
        uint64_t ours = symbol->st_shndx == SHN_UNDEF ? our_function(image->names + symbol->st_name) : 0;
        if (ours) overwrite(image, (uint64_t *)(image->place->dlpi_addr + table[i].r_offset), ours);
    }
}

/* libc always comes before us, so its own table has to lead later libraries to our dlsym. */
static void redirect_dlsym(const Image *image) {
    for (Elf64_Sym *symbol = NULL; (symbol = find_definition(image, "dlsym", symbol));)
        overwrite(image, &symbol->st_value, our_function("dlsym") - image->place->dlpi_addr);
}

/* Images are listed in the order of their loading. */
typedef struct {
    uint64_t position, done, complete, unloads;
    void *libc_dlsym;
} Walk;

static int count_image(struct dl_phdr_info *place, size_t size, void *data) {
    (void)size;
    Walk *walk = data;
    if (place->dlpi_subs != walk->unloads) walk->done = 0;
    walk->unloads = place->dlpi_subs;
    walk->complete++;
    if (!own.place && segment_of(place, PT_LOAD, &own)) {
        own_place = *place;
        own = image_of(&own_place);
    }
    return 0;
}

static int rebind_image(struct dl_phdr_info *place, size_t size, void *data) {
    (void)size;
    Walk *walk = data;
    if (walk->position++ >= walk->done && place->dlpi_addr != own_place.dlpi_addr) {
        Image image = image_of(place);
        rebind(&image, DT_JMPREL, DT_PLTRELSZ, 0);
        rebind(&image, DT_RELA, DT_RELASZ, dynamic_value(&image, DT_RELACOUNT));
        if (takes_dlsym && segment_of(place, PT_LOAD, walk->libc_dlsym)) redirect_dlsym(&image);
    }
    return walk->position == walk->complete;
}

/* One thread at a time may call it. A further call visits only what has been loaded since. */
EXPORT void rocprofpy_interpose(void) {
    static Walk walk;
    if (!walk.libc_dlsym) {
        walk.libc_dlsym = real_dlsym(RTLD_NEXT, "dlsym");
        takes_dlsym = real_dlsym(RTLD_DEFAULT, "dlsym") == walk.libc_dlsym; /* or another tool has it */
    }
    walk.position = walk.complete = 0;
    dl_iterate_phdr(count_image, &walk);
    if (walk.done == walk.complete) return;
    dladdr(&own, &(Dl_info){0}); /* waits for a library that another thread is still relocating */
    dl_iterate_phdr(rebind_image, &walk);
    walk.done = walk.complete;
}
