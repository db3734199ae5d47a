/* Two threads share a loop, a critical section and a task. */
#include <stdio.h>

int main(void) {
    int sum = 0;
#pragma omp parallel num_threads(2)
    {
#pragma omp for
        for (int i = 0; i < 10; i++) {
#pragma omp critical
            sum += i;
        }
#pragma omp single
#pragma omp task
        sum += 100;
    }
    printf("%d\n", sum);
}
