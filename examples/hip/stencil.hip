// Jacobi steps of the heat equation on a plate whose edges keep their temperature.
#include <utility>

#include "example.h"

constexpr int WIDTH = 200, HEIGHT = 120, STEPS = 4;

__host__ __device__ inline void relax(const double *before, double *after, int x, int y) {
    if (x < 1 || y < 1 || x >= WIDTH - 1 || y >= HEIGHT - 1) return;
    int i = y * WIDTH + x;
    after[i] = (before[i - 1] + before[i + 1] + before[i - WIDTH] + before[i + WIDTH]) / 4;
}

__global__ void jacobi_step(const double *before, double *after) {
    relax(before, after, blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y);
}

int main() {
    auto plate = small_numbers<double>(WIDTH * HEIGHT, 1), next = plate;
    DeviceArray<double> device_plate(plate), device_next(plate);
    for (int step = 0; step < STEPS; step++) {
        jacobi_step<<<dim3((WIDTH + 63) / 64, (HEIGHT + 3) / 4), dim3(64, 4)>>>(device_plate.data,
                                                                                device_next.data);
        std::swap(device_plate.data, device_next.data);

        for (int i = 0; i < WIDTH * HEIGHT; i++) relax(plate.data(), next.data(), i % WIDTH, i / WIDTH);
        std::swap(plate, next);
    }
    return verify("stencil", device_plate.read(), plate);
}
