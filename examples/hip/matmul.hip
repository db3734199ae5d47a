// Multiplies two matrices a tile at a time, with the tiles staged in LDS.
#include "example.h"

constexpr int TILE = 16;

__global__ void tiled_matmul(int n, const float *a, const float *b, float *c) {
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int first = 0; first < n; first += TILE) {
        tile_a[y][x] = a[row * n + first + x];
        tile_b[y][x] = b[(first + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += tile_a[y][k] * tile_b[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

int main() {
    const int n = 128;
    auto a = small_numbers<float>(n * n, 1), b = small_numbers<float>(n * n, 2);
    DeviceArray<float> device_a(a), device_b(b), device_c(n * n);
    tiled_matmul<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(n, device_a.data, device_b.data,
                                                                 device_c.data);

    std::vector<float> expected(n * n);
    for (int row = 0; row < n; row++)
        for (int k = 0; k < n; k++)
            for (int column = 0; column < n; column++)
                expected[row * n + column] += a[row * n + k] * b[k * n + column];
    return verify("matmul", device_c.read(), expected);
}
