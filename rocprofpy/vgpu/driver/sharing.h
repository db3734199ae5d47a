/* The ioctls that share a buffer: as a dma-buf, or by the IPC handles of AMD's own build of the driver. */
#pragma once

#include "driver/kfd_abi.h"

int dmabuf_export(KfdExportDmabuf *request);
int dmabuf_describe(KfdDmabufInfo *request);
int dmabuf_import(KfdImportDmabuf *request);
int ipc_export(KfdIpcExport *request);
int ipc_import(KfdIpcImport *request);
