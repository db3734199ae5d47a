/* Records code objects as they are loaded and unloaded, and keeps a copy of each. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "attach.h"
#include "probe.h"

#define INFO(loaded, what, value)                          \
    loader.hsa_ven_amd_loader_loaded_code_object_get_info( \
        loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_##what, value)

static void locate(hsa_loaded_code_object_t loaded, code_object_record_t *record) {
    locate_code_object(loaded, record);
    INFO(loaded, LOAD_DELTA, &record->load_delta);
    INFO(loaded, CODE_OBJECT_STORAGE_TYPE, &record->storage_type);
    if (record->storage_type == HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_MEMORY) {
        INFO(loaded, CODE_OBJECT_STORAGE_MEMORY_BASE, &record->memory_base);
        INFO(loaded, CODE_OBJECT_STORAGE_MEMORY_SIZE, &record->memory_size);
    }
}

static Gpu *gpu_of(hsa_loaded_code_object_t loaded) {
    hsa_agent_t agent = {0};
    INFO(loaded, AGENT, &agent);
    return find_gpu(agent);
}

Gpu *locate_code_object(hsa_loaded_code_object_t loaded, code_object_record_t *record) {
    INFO(loaded, LOAD_BASE, &record->load_base);
    INFO(loaded, LOAD_SIZE, &record->load_size);
    return gpu_of(loaded);
}

static void describe(hsa_loaded_code_object_t loaded, code_object_record_t *record) {
    locate(loaded, record);
    uint32_t length = 0;
    INFO(loaded, URI_LENGTH, &length);
    char *uri = text_append(length, &record->uri);
    if (uri) INFO(loaded, URI, uri);
    record->loaded_at = boot_time();
}

/* The application may have freed the binary already. Then write fails, where reading it would crash. */
static void save_binary(const char *binary, uint64_t size, uint32_t id) {
    char path[MAX_PATH_BYTES + 32], whole[sizeof path];
    snprintf(path, sizeof path, "%s/code-%u.partial", probe.settings.folder, id);
    snprintf(whole, sizeof whole, "%s/code-%u.hsaco", probe.settings.folder, id);
    uint64_t written = 0;
    int file = binary && size && file_size_is_allowed(size)
                   ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                   : -1;
    if (file < 0) return;
    while (written < size) {
        ssize_t done = write(file, binary + written, size - written);
        if (done > 0) written += done;
        else if (errno != EINTR) break;
    }
    if (close(file) || written < size || rename(path, whole)) unlink(path);
}

/* Null if it has been freed, for the same reason. */
void *code_object_copy(hsa_loaded_code_object_t loaded) {
    code_object_record_t record = {0};
    locate(loaded, &record);
    struct iovec from = {(void *)record.memory_base, record.memory_size},
                 to = {malloc(from.iov_len), from.iov_len};
    if (to.iov_base && process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)to.iov_len)
        return to.iov_base;
    free(to.iov_base);
    return NULL;
}

code_object_record_t *code_object_record(hsa_executable_t executable, hsa_loaded_code_object_t loaded,
                                         void *const *copy) {
    Gpu *gpu = gpu_of(loaded);
    uint64_t position;
    code_object_record_t *record = gpu ? stream_append(&probe.code_objects, 1, &position) : NULL;
    if (!record) return NULL;
    record->agent_id = gpu->id;
    describe(loaded, record);
    save_binary(copy ? *copy : (void *)record->memory_base, record->memory_size, position + 1);
    pthread_mutex_lock(&probe.setup_lock);
    kernels_add(gpu, executable, record, position + 1);
    pthread_mutex_unlock(&probe.setup_lock);
    pthread_mutex_lock(&gpu->lock);
    code_object_record_t **known = map_insert(&gpu->code_objects, loaded.handle);
    if (known) *known = record;
    pthread_mutex_unlock(&gpu->lock);
    return record;
}

static uint32_t record_load(hsa_executable_t executable, hsa_loaded_code_object_t loaded, void *unused) {
    (void)unused;
    if (code_object_record(executable, loaded, NULL)) triton_note_load();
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

void code_objects_unload(hsa_executable_t executable) {
    loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable, record_unload, NULL);
}

static uint32_t freeze_executable(hsa_executable_t executable, const char *options) {
    uint32_t status = hsa.hsa_executable_freeze(executable, options);
    if (status != HSA_STATUS_SUCCESS || !probe.active) return status;
    if (probe.is_attachable) kept_code_add(executable);
    else loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable, record_load, NULL);
    return status;
}

static uint32_t destroy_executable(hsa_executable_t executable) {
    if (probe.active) (probe.is_attachable ? kept_code_remove : code_objects_unload)(executable);
    return hsa.hsa_executable_destroy(executable);
}

void code_objects_hook(void) {
    HOOK(hsa_executable_freeze, freeze_executable);
    HOOK(hsa_executable_destroy, destroy_executable);
}
