/* Doubles some numbers on OpenMP's default device. */
#include <stdio.h>

int main(void) {
    int numbers[256];
    for (int i = 0; i < 256; i++) numbers[i] = i;
#pragma omp target map(tofrom : numbers)
    for (int i = 0; i < 256; i++) numbers[i] *= 2;
    printf("%d\n", numbers[255]);
}
