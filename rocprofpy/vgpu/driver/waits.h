#pragma once

#include <stdbool.h>

/* Tells whether a dispatch that has ended kept several threads busy. */
void note_dispatch_end(bool had_helpers);
