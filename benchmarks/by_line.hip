// Arguments: the side of a square matrix, and how often to square it and then scale the result.
#include <hip/hip_runtime.h>

#include <cstdlib>

constexpr int TILE = 16;

__global__ void square(int n, const float *in, float *out) {
    __shared__ float across[TILE][TILE], down[TILE][TILE];
    const int row = blockIdx.y * TILE + threadIdx.y, column = blockIdx.x * TILE + threadIdx.x;
    float total = 0;
    for (int start = 0; start < n; start += TILE) {
        across[threadIdx.y][threadIdx.x] = in[row * n + start + threadIdx.x];
        down[threadIdx.x][threadIdx.y] = in[(start + threadIdx.y) * n + column];
        __syncthreads();
        for (int step = 0; step < TILE; step++) total += across[threadIdx.y][step] * down[threadIdx.x][step];
        __syncthreads();
    }
    out[row * n + column] = total;
}

__global__ void scale(float *values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5f; }

int main(int, char **words) {
    const int n = std::atoi(words[1]), bytes = n * n * sizeof(float);
    float *in, *out;
    if (hipMalloc(&in, bytes) || hipMalloc(&out, bytes) || hipMemset(in, 0, bytes)) return 1;
    for (int left = std::atoi(words[2]); left > 0; left--) {
        square<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(n, in, out);
        scale<<<n * n / 256, 256>>>(out);
    }
    return hipDeviceSynchronize();
}
