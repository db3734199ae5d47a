/* Neither Debian 12 nor conda-forge packages ROCTx. Like AMD's libraries with no tool, this does nothing. */
void roctxMarkA(const char *message) {}
int roctxRangePushA(const char *message) { return -2; }
int roctxRangePop(void) { return -2; }
unsigned long roctxRangeStartA(const char *message) { return 0; }
void roctxRangeStop(unsigned long id) {}
