/* Prints where the probe finds functions in their tables. Arguments: the size of AMD's table, then names. */
#include <stdio.h>
#include <stdlib.h>

#include "probe.h"

#define CORE_TABLE_BYTES 1016

Probe probe;
static void *core[256], *amd_ext[256];

int main(int count, char **words) {
    HsaApiTable root = {.core_ = (ApiTableVersion *)core, .amd_ext_ = (ApiTableVersion *)amd_ext};
    root.core_->minor_id = CORE_TABLE_BYTES;
    root.amd_ext_->minor_id = atoi(words[1]);
    api_attach(&root); /* which gives up at once, as the tables are empty */
    for (int i = 2; i < count; i++) {
        void **slot = api_slot(words[i]), **table = slot >= core && slot < core + 256 ? core : amd_ext;
        printf("%ld\n", slot ? (slot - table) * (long)sizeof *slot : -1);
    }
}
