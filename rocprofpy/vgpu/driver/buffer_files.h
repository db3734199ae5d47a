/*
 * The file behind a buffer that is shared between addresses, GPUs or processes. It plays the part of a
 * dma-buf: anonymous memory that holds the buffer's bytes and, after them, a label.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "driver/drm_abi.h"

typedef struct {
    uint64_t magic, size;
    uint32_t gpu_id, flags; /* as it was allocated */
    uint32_t ipc_flags;     /* what the exporter of an IPC handle tells its importers */
    DrmMetadata metadata;
} BufferLabel;

/* A new file with a copy of `bytes`, or with zeroes if that is NULL. Returns its descriptor, or -1. */
int buffer_file_create(BufferLabel label, const uint8_t *bytes);
/* Another descriptor of the same file, or -1. */
int buffer_file_copy(int file);
/* False if the descriptor is not that of a buffer. */
bool buffer_file_read_label(int file, BufferLabel *label);
bool buffer_file_write_label(int file, const BufferLabel *label);

/* The 128 bits by which another process can open the file, for as long as this one keeps it open. */
void buffer_file_name(int file, uint32_t name[4]);
int buffer_file_open(const uint32_t name[4]);
