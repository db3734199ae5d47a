#pragma once

/* A function of the ROCr that this process has loaded, or NULL. */
void *rocr_function(const char *name);
