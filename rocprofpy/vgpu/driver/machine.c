#include "driver/machine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "driver/allocations.h"
#include "driver/events.h"
#include "fault.h"

Machine machine;

static char folder[PATH_MAX / 2];
static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool started;
static struct stat kfd_file, render_nodes[MAX_GPUS];

/* Also a constructor, so that a program may clear its environment before it first uses the GPU. */
__attribute__((constructor)) static void remember_folder(void) {
    const char *value = getenv("ROCPROFPY_VGPU");
    if (!folder[0] && value && strlen(value) < sizeof folder) strcpy(folder, value);
}

const char *machine_folder(void) {
    remember_folder();
    return folder[0] ? folder : NULL;
}

static FILE *open_part(const char *kind, unsigned index) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%u", folder, kind, index);
    return fopen(path, "re");
}

static void read_description(FILE *file, Description *description) {
    const struct {
        const char *name;
        uint64_t *value;
    } numbers[] = {
        {"gpu_id", &description->gpu_id},
        {"pci_device_id", &description->pci_device_id},
        {"xccs", &description->xccs},
        {"shader_engines", &description->shader_engines},
        {"compute_units", &description->compute_units},
        {"l2_channels", &description->l2_channels},
        {"l1_bytes", &description->l1_bytes},
        {"l1_line_bytes", &description->l1_line_bytes},
        {"l2_bytes_per_xcc", &description->l2_bytes_per_xcc},
        {"memory_bytes", &description->memory_bytes},
        {"clock_mhz", &description->clock_mhz},
        {"shortest_trap_interval", &description->shortest_trap_interval},
        {"samples_stochastically", &description->samples_stochastically},
        {"arrays_per_engine", &description->arrays_per_engine},
        {"l2_line_bytes", &description->l2_line_bytes},
        {"lds_bytes", &description->lds_bytes},
        {"lds_granule", &description->lds_granule},
        {"fused_off_wgps", &description->fused_off_wgps},
        {"drm_family", &description->drm_family},
    };
    char name[64], value[sizeof description->name];
    while (fscanf(file, "%63s %63[^\n]", name, value) == 2) {
        if (strcmp(name, "name") == 0) strcpy(description->name, value);
        if (strcmp(name, "architecture") == 0 && !(description->chip = chip_named(value)))
            fault("the library has no chip named %s: rebuild it", value);
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            if (strcmp(name, numbers[i].name) == 0) *numbers[i].value = strtoull(value, NULL, 10);
    }
}

static Gpu *load_gpu(unsigned index) {
    FILE *properties = open_part("gpus", index);
    if (!properties) return NULL;
    Description description = {0};
    read_description(properties, &description);
    fclose(properties);
    FILE *events = open_part("events", index);
    if (!events) fault("the machine's description in %s is incomplete", folder);
    Gpu *gpu = gpu_create(index, &description, events);
    fclose(events);
    return gpu;
}

/* As with the real driver, a child inherits no GPU state and has to open the device again. */
static void forget_parent(void) {
    machine = (Machine){0};
    started = false;
    start_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    allocations_forget();
    events_forget();
}

static void find_device_file(const char *path, struct stat *status) {
    if (stat(path, status) != 0)
        fault("this process outlived the command that started it, and the machine (%s) is gone", folder);
}

static void load_machine(void) {
    static bool watching_forks;
    if (!watching_forks) pthread_atfork(NULL, NULL, forget_parent);
    watching_forks = true;

    find_device_file("/dev/kfd", &kfd_file);
    while (machine.gpu_count < MAX_GPUS && (machine.gpus[machine.gpu_count] = load_gpu(machine.gpu_count)))
        machine.gpu_count++;
    for (unsigned i = 0; i < machine.gpu_count; i++) {
        char path[32];
        snprintf(path, sizeof path, "/dev/dri/renderD%u", FIRST_RENDER_MINOR + i);
        find_device_file(path, &render_nodes[i]);
    }
    check_program();
    started = true;
}

void machine_start(void) {
    pthread_mutex_lock(&start_lock);
    if (!started) load_machine();
    pthread_mutex_unlock(&start_lock);
}

static bool is_same_file(const struct stat *one, const struct stat *other) {
    return one->st_ino == other->st_ino && one->st_dev == other->st_dev;
}

Gpu *gpu_of_file(const struct stat *status) {
    for (unsigned i = 0; started && i < machine.gpu_count; i++)
        if (is_same_file(status, &render_nodes[i])) return machine.gpus[i];
    return NULL;
}

bool is_device_file(int descriptor) {
    struct stat status;
    return started && fstat(descriptor, &status) == 0 &&
           (is_same_file(&status, &kfd_file) || gpu_of_file(&status));
}

Gpu *gpu_of_render_node(int descriptor) {
    struct stat status;
    return started && fstat(descriptor, &status) == 0 ? gpu_of_file(&status) : NULL;
}

Gpu *gpu_with_id(uint32_t gpu_id) {
    for (unsigned i = 0; i < machine.gpu_count; i++)
        if (machine.gpus[i]->description.gpu_id == gpu_id) return machine.gpus[i];
    return NULL;
}

void wake_all_gpus(void) {
    for (unsigned i = 0; i < machine.gpu_count; i++) gpu_wake(machine.gpus[i]);
}
