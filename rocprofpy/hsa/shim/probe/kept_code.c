/* The code objects of an attachable process, kept so that each attachment can record them as if they had just
 * been loaded. Their binaries are copied, since the program may free its own. */
#include <stdlib.h>
#include <string.h>

#include "attach.h"
#include "probe.h"

typedef struct KeptCode {
    struct KeptCode *next;
    hsa_executable_t executable;
    hsa_loaded_code_object_t loaded;
    uint64_t loaded_at;
    void *binary;
} KeptCode;

static KeptCode *oldest, **end = &oldest;

static void record(const KeptCode *code) {
    code_object_record_t *stored = code_object_record(code->executable, code->loaded, &code->binary);
    if (stored) stored->loaded_at = code->loaded_at;
}

static uint32_t keep(hsa_executable_t executable, hsa_loaded_code_object_t loaded, void *unused) {
    (void)unused;
    KeptCode *code = malloc(sizeof *code);
    if (!code) return HSA_STATUS_SUCCESS;
    *code = (KeptCode){NULL, executable, loaded, boot_time(), code_object_copy(loaded)};
    *end = code;
    end = &code->next;
    if (attachment_is_open()) record(code);
    return HSA_STATUS_SUCCESS;
}

void kept_code_add(hsa_executable_t executable) {
    pthread_mutex_lock(&attachment_lock);
    loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable, keep, NULL);
    pthread_mutex_unlock(&attachment_lock);
}

/* Null stands for every executable. */
static void drop(const hsa_executable_t *executable) {
    KeptCode **link = &oldest;
    for (KeptCode *code; (code = *link);) {
        if (executable && code->executable.handle != executable->handle) {
            link = &code->next;
            continue;
        }
        *link = code->next;
        free(code->binary);
        free(code);
    }
    end = link;
}

void kept_code_remove(hsa_executable_t executable) {
    pthread_mutex_lock(&attachment_lock);
    if (attachment_is_open()) code_objects_unload(executable);
    drop(&executable);
    pthread_mutex_unlock(&attachment_lock);
}

void kept_code_record_all(void) {
    for (const KeptCode *code = oldest; code; code = code->next) record(code);
}

void kept_code_drop_all(void) { drop(NULL); }
