// Multiplies by a lower triangular matrix of n rows, then solves back. The solver's waves wait for each
// other.
#include <rocsparse/rocsparse.h>

#include "job.h"

bool is_correct(int n) {
    std::vector<int> starts{0}, columns;
    std::vector<float> x = small_numbers(n, 1), expected(n);
    for (int row = 0; row < n; row++) {
        for (int column : {row - 70, row - 1, row})
            if (column >= 0) columns.push_back(column), expected[row] += x[column];
        starts.push_back(columns.size());
    }
    int count = columns.size(), *rows = to_device(starts), *places = to_device(columns);
    float one = 1, zero = 0, *values = to_device(std::vector<float>(count, 1)), *y = to_device(x),
          *back = to_device(expected);
    rocsparse_handle handle;
    rocsparse_mat_descr shape;
    rocsparse_mat_info info;
    const auto as_is = rocsparse_operation_none;
    size_t bytes;
    CHECK(rocsparse_create_handle(&handle) || rocsparse_create_mat_descr(&shape) ||
          rocsparse_create_mat_info(&info));
    CHECK(rocsparse_scsrmv_analysis(handle, as_is, n, n, count, shape, values, rows, places, info));
    CHECK(rocsparse_scsrmv(handle, as_is, n, n, count, &one, shape, values, rows, places, info, to_device(x),
                           &zero, y));
    CHECK(rocsparse_scsrsv_buffer_size(handle, as_is, n, count, shape, values, rows, places, info, &bytes));
    char *work = to_device(std::vector<char>(bytes));
    CHECK(rocsparse_scsrsv_analysis(handle, as_is, n, count, shape, values, rows, places, info,
                                    rocsparse_analysis_policy_force, rocsparse_solve_policy_auto, work));
    CHECK(rocsparse_scsrsv_solve(handle, as_is, n, count, &one, shape, values, rows, places, info, y, back,
                                 rocsparse_solve_policy_auto, work));
    return to_host(y, n) == expected && to_host(back, n) == x;
}
