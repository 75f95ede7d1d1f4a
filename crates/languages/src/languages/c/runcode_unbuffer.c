/* Linked into C and C++ programs, so that what they print is not lost to a signal. */
#include <stdio.h>

__attribute__((constructor)) static void unbuffer(void) { setvbuf(stdout, NULL, _IONBF, 0); }
