#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether this thread's next reservation of addresses is ROCr's, for a buffer that ends inside a page. */
extern _Thread_local bool is_reserving_ragged_buffer;
/* Makes that reservation, as mmap would. */
void *reserve_for_buffer(size_t size);
