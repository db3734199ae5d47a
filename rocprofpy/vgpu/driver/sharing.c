#include "driver/sharing.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "driver/allocations.h"
#include "driver/buffer_files.h"

int dmabuf_export(KfdExportDmabuf *request) {
    int file = allocation_file(request->handle);
    if (file < 0) return file;
    int copy = buffer_file_copy(file);
    request->file = copy;
    return copy < 0 ? -errno : 0;
}

int dmabuf_describe(KfdDmabufInfo *request) {
    BufferLabel label;
    if (!buffer_file_read_label(request->file, &label)) return -EINVAL;
    bool has_room = label.metadata.size <= request->metadata_size;
    if (request->metadata && has_room) memcpy(request->metadata, label.metadata.words, label.metadata.size);
    request->size = label.size;
    request->metadata_size = label.metadata.size;
    request->gpu_id = label.gpu_id;
    request->flags = label.flags & (KFD_MEMORY_VRAM | KFD_MEMORY_GTT | KFD_MEMORY_PUBLIC);
    return request->metadata && !has_room ? -EINVAL : 0;
}

int dmabuf_import(KfdImportDmabuf *request) {
    return allocation_import(request->file, request->address, &request->handle);
}

int ipc_export(KfdIpcExport *request) {
    BufferLabel label;
    int file = allocation_file(request->handle);
    if (file < 0) return file;
    if (!buffer_file_read_label(file, &label)) return -EINVAL;
    label.ipc_flags = request->flags;
    buffer_file_name(file, request->name);
    return buffer_file_write_label(file, &label) ? 0 : -EINVAL;
}

int ipc_import(KfdIpcImport *request) {
    BufferLabel label;
    int file = buffer_file_open(request->name);
    if (file < 0) return -EINVAL;
    int error = buffer_file_read_label(file, &label)
                    ? allocation_import(file, request->address, &request->handle)
                    : -EINVAL;
    close(file);
    if (error) return error;
    request->mmap_offset = allocation_file_offset(request->handle);
    request->flags = label.ipc_flags;
    return 0;
}
