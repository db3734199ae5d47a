// The product of two n x n matrices, in single, double and half precision.
#include <rocblas/rocblas.h>

#include "job.h"

template <class Element, class Scalar>
bool multiplies(rocblas_handle handle, int n, rocblas_datatype element, rocblas_datatype scalar) {
    auto a = small_numbers<Element>(n * n, 1), b = small_numbers<Element>(n * n, 2);
    Element *c = to_device(a);
    Scalar one = 1, zero = 0;
    CHECK(rocblas_gemm_ex(handle, rocblas_operation_none, rocblas_operation_none, n, n, n, &one, to_device(a),
                          element, n, to_device(b), element, n, &zero, c, element, n, c, element, n, scalar,
                          rocblas_gemm_algo_standard, 0, 0));
    auto product = to_host(c, n * n);
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++) {
            float sum = 0;
            for (int k = 0; k < n; k++) sum += float(a[row + k * n]) * float(b[k + column * n]);
            if (float(product[row + column * n]) != sum) return false;
        }
    return true;
}

bool is_correct(int n) {
    rocblas_handle handle;
    CHECK(rocblas_create_handle(&handle));
    return multiplies<float, float>(handle, n, rocblas_datatype_f32_r, rocblas_datatype_f32_r) &&
           multiplies<double, double>(handle, n, rocblas_datatype_f64_r, rocblas_datatype_f64_r) &&
           multiplies<_Float16, float>(handle, n, rocblas_datatype_f16_r, rocblas_datatype_f32_r);
}
