// Unlike kernels, each beside the loop that one would write for a host. virtual_gpu.py reads what it prints.
#include <chrono>
#include <thread>

#include "virtual_gpu_race.h"

constexpr int BLOCK = 256, TILE = 16, SIDE = 2048, MANY = SIDE * SIDE;

#define BOTH __host__ __device__ inline
#define X int(blockIdx.x * blockDim.x + threadIdx.x)
#define Y int(blockIdx.y * blockDim.y + threadIdx.y)
#define Z int(blockIdx.z * blockDim.z + threadIdx.z)

__global__ void saxpy(int count, float a, const float *x, float *y) {
    if (X < count) y[X] = a * x[X] + y[X];
}

void race_saxpy() {
    Input<float> x(MANY, 1);
    race<float>(
        "saxpy", MANY,
        [&](float *y) {
            for (int i = 0; i < MANY; i++) y[i] = 2 * x.host[i] + y[i];
        },
        [&](float *y) { saxpy<<<MANY / BLOCK, BLOCK>>>(MANY, 2, x.gpu, y); });
}

BOTH float five_points(const float *in, int n, int x, int y) {
    int i = y * n + x;
    return 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

__global__ void stencil_2d(int n, const float *in, float *out) {
    if (X > 0 && X < n - 1 && Y > 0 && Y < n - 1) out[Y * n + X] = five_points(in, n, X, Y);
}

void race_stencil_2d() {
    Input<float> in(MANY, 2);
    race<float>(
        "stencil_2d", MANY,
        [&](float *out) {
            for (int y = 1; y < SIDE - 1; y++)
                for (int x = 1; x < SIDE - 1; x++) out[y * SIDE + x] = five_points(in.host, SIDE, x, y);
        },
        [&](float *out) {
            stencil_2d<<<dim3(SIDE / TILE, SIDE / TILE), dim3(TILE, TILE)>>>(SIDE, in.gpu, out);
        });
}

BOTH float seven_points(const float *in, int n, int x, int y, int z) {
    int i = (z * n + y) * n + x;
    float sum = -6 * in[i];
    if (x > 0) sum += in[i - 1];
    if (x < n - 1) sum += in[i + 1];
    if (y > 0) sum += in[i - n];
    if (y < n - 1) sum += in[i + n];
    if (z > 0) sum += in[i - n * n];
    if (z < n - 1) sum += in[i + n * n];
    return sum;
}

__global__ void stencil_3d(int n, const float *in, float *out) {
    if (X < n && Y < n && Z < n) out[(Z * n + Y) * n + X] = seven_points(in, n, X, Y, Z);
}

void race_stencil_3d() {
    constexpr int n = 128;
    Input<float> in(n * n * n, 3);
    race<float>(
        "stencil_3d", n * n * n,
        [&](float *out) {
            for (int z = 0; z < n; z++)
                for (int y = 0; y < n; y++)
                    for (int x = 0; x < n; x++) out[(z * n + y) * n + x] = seven_points(in.host, n, x, y, z);
        },
        [&](float *out) { stencil_3d<<<dim3(n / 32, n / 4, n / 2), dim3(32, 4, 2)>>>(n, in.gpu, out); });
}

__global__ void reduction(int count, const float *in, float *sums) {
    __shared__ float partial[BLOCK];
    partial[threadIdx.x] = X < count ? in[X] : 0;
    __syncthreads();
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
        __syncthreads();
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

void race_reduction() {
    Input<float> in(MANY, 4);
    race<float>(
        "reduction", MANY / BLOCK,
        [&](float *sums) {
            for (int block = 0; block < MANY / BLOCK; block++) {
                float sum = 0;
                for (int i = 0; i < BLOCK; i++) sum += in.host[block * BLOCK + i];
                sums[block] = sum;
            }
        },
        [&](float *sums) { reduction<<<MANY / BLOCK, BLOCK>>>(MANY, in.gpu, sums); });
}

__global__ void scan(const float *in, float *out) {
    __shared__ float sums[BLOCK];
    sums[threadIdx.x] = in[X];
    __syncthreads();
    for (unsigned distance = 1; distance < BLOCK; distance *= 2) {
        float earlier = threadIdx.x >= distance ? sums[threadIdx.x - distance] : 0;
        __syncthreads();
        sums[threadIdx.x] += earlier;
        __syncthreads();
    }
    out[X] = sums[threadIdx.x];
}

void race_scan() {
    Input<float> in(MANY, 5);
    race<float>(
        "scan", MANY,
        [&](float *out) {
            for (int first = 0; first < MANY; first += BLOCK) {
                float sum = 0;
                for (int i = first; i < first + BLOCK; i++) out[i] = sum += in.host[i];
            }
        },
        [&](float *out) { scan<<<MANY / BLOCK, BLOCK>>>(in.gpu, out); });
}

__global__ void histogram(int count, const int *keys, int *bins) {
    __shared__ int own[BLOCK];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = X; i < count; i += gridDim.x * blockDim.x) atomicAdd(&own[keys[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

void race_histogram() {
    Input<int> keys(random_below(BLOCK, MANY, 6));
    race<int>(
        "histogram", BLOCK,
        [&](int *bins) {
            for (int i = 0; i < MANY; i++) bins[keys.host[i]]++;
        },
        [&](int *bins) { histogram<<<208, BLOCK>>>(MANY, keys.gpu, bins); });
}

__global__ void gather(int count, const int *indices, const float *table, float *out) {
    if (X < count) out[X] = table[indices[X]];
}

void race_gather() {
    Input<int> indices(random_below(MANY, MANY, 7));
    Input<float> table(MANY, 8);
    race<float>(
        "gather", MANY,
        [&](float *out) {
            for (int i = 0; i < MANY; i++) out[i] = table.host[indices.host[i]];
        },
        [&](float *out) { gather<<<MANY / BLOCK, BLOCK>>>(MANY, indices.gpu, table.gpu, out); });
}

BOTH float sparse_row(const int *starts, const int *columns, const float *values, const float *x, int row) {
    float sum = 0;
    for (int i = starts[row]; i < starts[row + 1]; i++) sum += values[i] * x[columns[i]];
    return sum;
}

__global__ void sparse_product(const int *starts, const int *columns, const float *values, const float *x,
                               float *y) {
    y[X] = sparse_row(starts, columns, values, x, X);
}

void race_sparse_product() {
    constexpr int rows = 1 << 17;
    std::vector<int> ends{0};
    for (int length : random_below(24, rows, 9)) ends.push_back(ends.back() + 4 + length);
    Input<int> starts(ends), columns(random_below(rows, ends.back(), 10));
    Input<float> values(ends.back(), 11), x(rows, 12);
    race<float>(
        "sparse_product", rows,
        [&](float *y) {
            for (int row = 0; row < rows; row++)
                y[row] = sparse_row(starts.host, columns.host, values.host, x.host, row);
        },
        [&](float *y) {
            sparse_product<<<rows / BLOCK, BLOCK>>>(starts.gpu, columns.gpu, values.gpu, x.gpu, y);
        });
}

BOTH int escape_time(int n, int column, int row) {
#pragma clang fp contract(off)
    float real = 3.0f * column / n - 2, imaginary = 3.0f * row / n - 1.5f, x = 0, y = 0;
    int steps = 0;
    for (; steps < 100 && x * x + y * y < 4; steps++) {
        float next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next;
    }
    return steps;
}

__global__ void mandelbrot(int n, int *out) { out[Y * n + X] = escape_time(n, X, Y); }

void race_mandelbrot() {
    constexpr int n = 512;
    race<int>(
        "mandelbrot", n * n,
        [&](int *out) {
            for (int i = 0; i < n * n; i++) out[i] = escape_time(n, i % n, i / n);
        },
        [&](int *out) { mandelbrot<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(n, out); });
}

BOTH int collatz_steps(unsigned value) {
    int steps = 0;
    for (; value > 1; steps++) value = value % 2 ? 3 * value + 1 : value / 2;
    return steps;
}

__global__ void collatz(int *out) { out[X] = collatz_steps(X); }

void race_collatz() {
    constexpr int count = 1 << 16;
    race<int>(
        "collatz", count,
        [&](int *out) {
            for (int i = 0; i < count; i++) out[i] = collatz_steps(i);
        },
        [&](int *out) { collatz<<<count / 128, 128>>>(out); });
}

BOTH float damped_wave(float t) { return expf(-0.1f * t) * sinf(t) + logf(1 + t) / sqrtf(2 + t); }

__global__ void transcendentals(const float *in, float *out) { out[X] = damped_wave(in[X]); }

void race_transcendentals() {
    constexpr int count = 1 << 19;
    Input<float> in(count, 13);
    race<float>(
        "transcendentals", count,
        [&](float *out) {
            for (int i = 0; i < count; i++) out[i] = damped_wave(in.host[i]);
        },
        [&](float *out) { transcendentals<<<count / BLOCK, BLOCK>>>(in.gpu, out); });
}

__global__ void transpose(int n, const float *in, float *out) {
    __shared__ float tile[TILE][TILE + 1];
    tile[threadIdx.y][threadIdx.x] = in[Y * n + X];
    __syncthreads();
    out[(blockIdx.x * TILE + threadIdx.y) * n + blockIdx.y * TILE + threadIdx.x] =
        tile[threadIdx.x][threadIdx.y];
}

void race_transpose() {
    constexpr int n = 2000;
    Input<float> in(n * n, 14);
    race<float>(
        "transpose", n * n,
        [&](float *out) {
            for (int y = 0; y < n; y++)
                for (int x = 0; x < n; x++) out[x * n + y] = in.host[y * n + x];
        },
        [&](float *out) { transpose<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(n, in.gpu, out); });
}

BOTH float row_times_column(int n, const float *a, const float *b, int row, int column) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    return sum;
}

__global__ void plain_product(int n, const float *a, const float *b, float *c) {
    if (Y < n && X < n) c[Y * n + X] = row_times_column(n, a, b, Y, X);
}

__global__ void tiled_product(int n, const float *a, const float *b, float *c) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    float sum = 0;
    for (int first = 0; first < n; first += TILE) {
        left[threadIdx.y][threadIdx.x] = a[Y * n + first + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = b[(first + threadIdx.y) * n + X];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        __syncthreads();
    }
    c[Y * n + X] = sum;
}

template <class T, int size> using Vector = T __attribute__((ext_vector_type(size)));

// Each wave makes a tile of the result with MFMA, or on a Radeon with WMMA, from f16 values.
__global__ void matrix_product(int n, const float *a, const float *b, float *c) {
    int lane = threadIdx.x, group = lane / TILE, row = blockIdx.y * TILE,
        column = blockIdx.x * TILE + lane % TILE;
#if defined(__GFX11__)
    constexpr int INPUTS = 16, RESULTS = 8, INPUT_GAP = 0, GROUP_GAP = 1, RESULT_GAP = 2;
#elif defined(__GFX12__)
    constexpr int INPUTS = 8, RESULTS = 8, INPUT_GAP = 8, GROUP_GAP = 8, RESULT_GAP = 1;
#else
    constexpr int INPUTS = 4, RESULTS = 4, INPUT_GAP = 4, GROUP_GAP = 4, RESULT_GAP = 1;
#endif
    Vector<float, RESULTS> sums = 0;
    for (int k = group * INPUT_GAP; k < n; k += TILE) {
        Vector<_Float16, INPUTS> left, right;
        for (int i = 0; i < INPUTS; i++) {
            left[i] = a[(row + lane % TILE) * n + k + i];
            right[i] = b[(k + i) * n + column];
        }
#if defined(__GFX11__)
        sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(left, right, sums);
#elif defined(__GFX12__)
        sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(left, right, sums);
#elif defined(__HIP_DEVICE_COMPILE__)
        sums = __builtin_amdgcn_mfma_f32_16x16x16f16(left, right, sums, 0, 0, 0);
#endif
    }
    for (int i = 0; i < RESULTS; i++) c[(row + group * GROUP_GAP + i * RESULT_GAP) * n + column] = sums[i];
}

void race_product(const char *name, void (*kernel)(int, const float *, const float *, float *), dim3 block) {
    constexpr int n = 320;
    Input<float> a(n * n, 15), b(n * n, 16);
    race<float>(
        name, n * n,
        [&](float *c) {
            for (int i = 0; i < n * n; i++) c[i] = row_times_column(n, a.host, b.host, i / n, i % n);
        },
        [&](float *c) { kernel<<<dim3(n / TILE, n / TILE), block>>>(n, a.gpu, b.gpu, c); });
}

// The whole process's CPU time, with queues open and nothing to do.
void idle(int seconds) {
    std::clock_t start = std::clock();
    std::this_thread::sleep_for(std::chrono::seconds(seconds));
    std::printf("idle %g\n", double(std::clock() - start) / CLOCKS_PER_SEC / seconds);
}

// Runs the races that the arguments name, or all but `idle`.
int main(int count, char **arguments) {
    auto is_wanted = [&](const std::string &name) {
        return count == 1 || std::count(arguments + 1, arguments + count, name);
    };
    int wave_size;
    check(hipDeviceGetAttribute(&wave_size, hipDeviceAttributeWarpSize, 0));
#define RACE(name) \
    if (is_wanted(#name)) race_##name()
#define PRODUCT(name, block) \
    if (is_wanted(#name)) race_product(#name, name, block)
    RACE(saxpy);
    RACE(stencil_2d);
    RACE(stencil_3d);
    RACE(reduction);
    RACE(scan);
    RACE(histogram);
    RACE(gather);
    RACE(sparse_product);
    RACE(mandelbrot);
    RACE(collatz);
    RACE(transcendentals);
    RACE(transpose);
    PRODUCT(plain_product, dim3(TILE, TILE));
    PRODUCT(tiled_product, dim3(TILE, TILE));
    PRODUCT(matrix_product, wave_size);
    if (count > 1 && is_wanted("idle")) idle(2);
}
