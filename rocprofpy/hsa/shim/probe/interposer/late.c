/* Gives the interposer the place that preloading would have given it, in a script that profiles itself.
 *
 * It was opened with RTLD_GLOBAL, so most libraries that come later bind to it. This rebinds the others. */
#include <dlfcn.h>
#include <string.h>

#include "images.h"
#include "interposer.h"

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
        rebind(&image, our_function);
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
    wait_for_loader();
    dl_iterate_phdr(rebind_image, &walk);
    walk.done = walk.complete;
}
