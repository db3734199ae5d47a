/* Records code objects as they are loaded and unloaded, and keeps a copy of each. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "probe.h"

#define INFO(loaded, what, value)                          \
    loader.hsa_ven_amd_loader_loaded_code_object_get_info( \
        loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_##what, value)

static void describe(hsa_loaded_code_object_t loaded, code_object_record_t *record) {
    INFO(loaded, LOAD_BASE, &record->load_base);
    INFO(loaded, LOAD_SIZE, &record->load_size);
    INFO(loaded, LOAD_DELTA, &record->load_delta);
    INFO(loaded, CODE_OBJECT_STORAGE_TYPE, &record->storage_type);
    if (record->storage_type == HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_MEMORY) {
        INFO(loaded, CODE_OBJECT_STORAGE_MEMORY_BASE, &record->memory_base);
        INFO(loaded, CODE_OBJECT_STORAGE_MEMORY_SIZE, &record->memory_size);
    }
    uint32_t length = 0;
    INFO(loaded, URI_LENGTH, &length);
    char *uri = text_append(length, &record->uri);
    if (uri) INFO(loaded, URI, uri);
    record->loaded_at = boot_time();
}

/* The application may have freed the binary already. Then write fails, where reading it would crash. */
static void save_binary(const code_object_record_t *record, uint32_t id) {
    char path[MAX_PATH_BYTES + 32], whole[sizeof path];
    snprintf(path, sizeof path, "%s/code-%u.partial", probe.settings.folder, id);
    snprintf(whole, sizeof whole, "%s/code-%u.hsaco", probe.settings.folder, id);
    uint64_t size = record->memory_size, written = 0;
    int file =
        size && file_size_is_allowed(size) ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (file < 0) return;
    while (written < size) {
        ssize_t done = write(file, (char *)record->memory_base + written, size - written);
        if (done > 0) written += done;
        else if (errno != EINTR) break;
    }
    if (close(file) || written < size || rename(path, whole)) unlink(path);
}

static Gpu *gpu_of(hsa_loaded_code_object_t loaded) {
    hsa_agent_t agent = {0};
    INFO(loaded, AGENT, &agent);
    return find_gpu(agent);
}

static uint32_t record_load(hsa_executable_t executable, hsa_loaded_code_object_t loaded, void *unused) {
    (void)unused;
    Gpu *gpu = gpu_of(loaded);
    uint64_t position;
    code_object_record_t *record = gpu ? stream_append(&probe.code_objects, 1, &position) : NULL;
    if (!record) return HSA_STATUS_SUCCESS;
    record->agent_id = gpu->id;
    describe(loaded, record);
    save_binary(record, position + 1);
    pthread_mutex_lock(&probe.setup_lock);
    kernels_add(gpu, executable, record, position + 1);
    pthread_mutex_unlock(&probe.setup_lock);
    pthread_mutex_lock(&gpu->lock);
    code_object_record_t **known = map_insert(&gpu->code_objects, loaded.handle);
    if (known) *known = record;
    pthread_mutex_unlock(&gpu->lock);
    triton_note_load();
    return HSA_STATUS_SUCCESS;
}

static uint32_t record_unload(hsa_executable_t executable, hsa_loaded_code_object_t loaded, void *unused) {
    (void)unused;
    Gpu *gpu = gpu_of(loaded);
    if (!gpu) return HSA_STATUS_SUCCESS;
    pthread_mutex_lock(&probe.setup_lock);
    kernels_forget(gpu, executable);
    pthread_mutex_unlock(&probe.setup_lock);
    pthread_mutex_lock(&gpu->lock);
    code_object_record_t **known = map_find(&gpu->code_objects, loaded.handle);
    if (known && *known) (*known)->unloaded_at = boot_time();
    if (known) *known = NULL;
    pthread_mutex_unlock(&gpu->lock);
    return HSA_STATUS_SUCCESS;
}

static uint32_t freeze_executable(hsa_executable_t executable, const char *options) {
    uint32_t status = hsa.hsa_executable_freeze(executable, options);
    if (status == HSA_STATUS_SUCCESS && probe.active)
        loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable, record_load, NULL);
    return status;
}

static uint32_t destroy_executable(hsa_executable_t executable) {
    if (probe.active)
        loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable, record_unload, NULL);
    return hsa.hsa_executable_destroy(executable);
}

void code_objects_hook(void) {
    HOOK(hsa_executable_freeze, freeze_executable);
    HOOK(hsa_executable_destroy, destroy_executable);
}
