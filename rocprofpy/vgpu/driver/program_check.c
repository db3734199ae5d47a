/* Explains a program that was built for another GPU or an older ROCm, which HIP reports obscurely or never.
 */
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "driver/machine.h"
#include "driver/rocr.h"
#include "fault.h"

static const char BUNDLE_MAGIC[] = "__CLANG_OFFLOAD_BUNDLE__";
static const char SECTION_NAME[] = ".hip_fatbin";

typedef struct {
    char list[512];        /* every target, such as "gfx908, gfx90a:xnack+" */
    const char *simulated; /* one of them that a virtual GPU exists for */
    bool runs_here;
} Targets;

static bool read_at(int file, void *buffer, size_t size, uint64_t offset) {
    return pread(file, buffer, size, offset) == (ssize_t)size;
}

/* The file offset of the offload bundles, or 0. */
static uint64_t find_bundles(int file) {
    Elf64_Ehdr header;
    Elf64_Shdr names, section;
    if (!read_at(file, &header, sizeof header, 0) ||
        !read_at(file, &names, sizeof names, header.e_shoff + header.e_shstrndx * sizeof names))
        return 0;
    for (unsigned i = 0; i < header.e_shnum; i++) {
        char name[sizeof SECTION_NAME];
        if (read_at(file, &section, sizeof section, header.e_shoff + i * sizeof section) &&
            read_at(file, name, sizeof name, names.sh_offset + section.sh_name) &&
            memcmp(name, SECTION_NAME, sizeof name) == 0)
            return section.sh_offset;
    }
    return 0;
}

static bool is_named(const char *target, const char *name) {
    return name && strcspn(target, ":") == strlen(name) && strncmp(target, name, strlen(name)) == 0;
}

static bool runs_on(const char *target, const Chip *chip) {
    return (is_named(target, chip->name) || is_named(target, chip->generic_target)) &&
           !strstr(target, "xnack+") && !strstr(target, "sramecc-");
}

static void add_target(Targets *targets, const char *bundle_id) {
    targets->runs_here |= strstr(bundle_id, "spirv") != NULL;
    const char *target = strstr(bundle_id, "gfx");
    if (!target) return;
    size_t used = strlen(targets->list);
    snprintf(targets->list + used, sizeof targets->list - used, "%s%s", used ? ", " : "", target);
    for (unsigned i = 0; i < machine.gpu_count; i++)
        targets->runs_here |= runs_on(target, machine.gpus[i]->description.chip);
    for (const Chip *chip = CHIPS; chip < CHIPS + CHIP_COUNT; chip++)
        if (runs_on(target, chip)) targets->simulated = chip->name;
}

/* Reads the first bundle. A compressed one has another magic and is left to HIP. */
static void read_targets(int file, uint64_t offset, Targets *targets) {
    struct {
        char magic[sizeof BUNDLE_MAGIC - 1];
        uint64_t entries;
    } header;
    if (!read_at(file, &header, sizeof header, offset) ||
        memcmp(header.magic, BUNDLE_MAGIC, sizeof header.magic) != 0)
        return;
    offset += sizeof header;
    for (uint64_t i = 0; i < header.entries; i++) {
        struct {
            uint64_t offset, size, id_length;
        } entry;
        char id[128] = {0};
        if (!read_at(file, &entry, sizeof entry, offset) || entry.id_length >= sizeof id ||
            !read_at(file, id, entry.id_length, offset + sizeof entry))
            return;
        add_target(targets, id);
        offset += sizeof entry + entry.id_length;
    }
}

static void report(const char *library, const Targets *targets) {
    const char *present = machine.gpus[0]->description.chip->name;
    char option[64] = "", message[1024];
    if (targets->simulated)
        snprintf(option, sizeof option, "run it with --device virtual:%s, or ", targets->simulated);
    snprintf(message, sizeof message, "holds GPU code for %s only, and this GPU is %s: %sbuild it with %s%s",
             targets->list, present, option, "--offload-arch=", present);
    if (!library) fault("the program %s", message);
    /* Large applications load libraries whose kernels they never launch. */
    notice("warning: %s %s", library, message);
}

static int check_object(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    const char *library = object->dlpi_name[0] ? object->dlpi_name : NULL;
    int file = open(library ? library : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    Targets targets = {0};
    uint64_t offset = find_bundles(file);
    if (offset) read_targets(file, offset, &targets);
    close(file);
    if (targets.list[0] && !targets.runs_here) report(library, &targets);
    return 0;
}

void check_program(void) {
    dl_iterate_phdr(check_object, NULL);
    if (!rocr_function("hsa_init")) return;
    for (unsigned i = 0; i < machine.gpu_count; i++) {
        const Chip *chip = machine.gpus[i]->description.chip;
        if (chip->oldest_rocm && !rocr_function(chip->oldest_rocm->new_function))
            fault("%s needs ROCm %s or later, and the program has loaded an older one: link it to a newer "
                  "ROCm, or build it with --offload-arch=%s and run it with --device virtual:%s",
                  chip->name, chip->oldest_rocm->version, CHIPS[0].name, CHIPS[0].name);
    }
}
