/* Attaching to a process that was started with ATTACHABLE_VARIABLE. Its queues have fronts from the start,
 * since a queue that exists cannot be given one, but it has no controller and no files until then. */
#pragma once

#include "state.h"

/* attach_listener.c: does nothing in a process that is not attachable. */
bool attach_is_allowed(void);
void attach_listen(void);

/* attachment.c. The lock is taken before the setup lock, and also guards the code that is kept. */
extern pthread_mutex_t attachment_lock;
bool attachment_is_open(void);
/* These take the lock themselves, and do nothing once the runtime is on its way out. */
uint32_t attachment_readiness(void);
bool attachment_begin(const char *controller_address);
bool attachment_is_crowded(void);
void attachment_collect(bool wanted);
uint64_t attachment_unfinished(void);
void attachment_end(void);
/* For the program's exit, and the runtime's. */
void attachment_finish(void);
void attachment_disown_in_child(void);

/* rewrite.c: for a packet that goes to the hardware as it is. Wants the GPU's lock held. */
void note_unwatched(Queue *queue, const Packet *packet);

/* kept_code.c: the first two take the lock themselves. */
void kept_code_add(hsa_executable_t executable);
void kept_code_remove(hsa_executable_t executable);
void kept_code_record_all(void);
void kept_code_drop_all(void);
