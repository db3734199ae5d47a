// The Cholesky factor of L * L' is L, for a lower triangular L of n rows.
#include <rocsolver/rocsolver.h>

#include <cmath>

#include "job.h"

bool is_correct(int n) {
    std::vector<double> factor = small_numbers<double>(n * n, 1), product(n * n);
    for (int i = 0; i < n; i++) factor[i + i * n] = n;
    for (int row = 0; row < n; row++)
        for (int column = 0; column <= row; column++)
            for (int k = 0; k <= column; k++)
                product[row + column * n] += factor[row + k * n] * factor[column + k * n];

    rocblas_handle handle;
    double *matrix = to_device(product);
    int *failed_row = to_device(std::vector<int>{-1});
    CHECK(rocblas_create_handle(&handle));
    CHECK(rocsolver_dpotrf(handle, rocblas_fill_lower, n, matrix, n, failed_row));
    auto found = to_host(matrix, n * n);
    for (int row = 0; row < n; row++)
        for (int column = 0; column <= row; column++)
            if (!(std::fabs(found[row + column * n] - factor[row + column * n]) < 1e-9)) return false;
    return to_host(failed_row, 1)[0] == 0;
}
