#pragma once

#include "device/batches.h"

/* These two are called after each slice that leaves the workgroup unfinished. */
void watch_barrier(const Batch *batch, Workgroup *group);
/* Whether its registers and LDS have come back to an earlier state. */
bool goes_in_circles(Workgroup *group);

void report_grid_deadlock(const Workgroup *group);
