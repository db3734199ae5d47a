/* The driver's events: how a GPU wakes a host thread. No lock is involved, so GPUs never wait here. */
#pragma once

#include "driver/kfd_abi.h"

int event_create(KfdCreateEvent *request);
int event_destroy(uint32_t id);
int event_set(uint32_t id);
int event_reset(uint32_t id);
int events_wait(KfdWaitEvents *request);
/* An interrupt that does not name its event: set those whose mailbox has been written. */
void events_check_mailboxes(void);
void events_forget(void);
