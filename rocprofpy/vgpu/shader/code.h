#pragma once

#include "device/address_space.h"

/* Drops a buffer's decoded instructions, as an instruction cache flush does. No wave may be running. */
void forget_code(Mapping *mapping);
