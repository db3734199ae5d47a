/* Someone else's tool, which only says that it is there. */
#include <stdio.h>

#ifdef SDK_CLIENT
/* rocprofiler-register looks for these two, as it finds them in a process that has imported PyTorch. */
void *rocprofiler_configure(void) { return NULL; }
int rocprofiler_set_api_table(void) { return puts("SDK has the table") < 0; }
#else
_Bool OnLoad(void) { return puts("other tool loaded") >= 0; }
#endif
