/* Stands in for <stdio.h>, and does what runcode_unbuffer.c does. */
#include_next <stdio.h>

#ifndef RUNCODE_UNBUFFERED
#define RUNCODE_UNBUFFERED
__attribute__((constructor)) static void runcode_unbuffer(void) { setvbuf(stdout, NULL, _IONBF, 0); }
#endif
