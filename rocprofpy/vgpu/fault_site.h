/* Leaves the place of a fault in the machine's folder, where the launcher looks up its line of source. */
#pragma once

#include <stdint.h>

/* Only the first thread to call it returns, and that one has to end the process. */
__attribute__((cold)) void leave_fault_site(uint64_t address, uint64_t return_address);
