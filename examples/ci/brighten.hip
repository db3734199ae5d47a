// Doubles every pixel of an image. story.sh swaps x and y in the kernel, to show the gate at work.
#include "../hip/example.h"

constexpr int WIDTH = 512, HEIGHT = 512, TILE = 16;

__global__ void brighten(const float *in, float *out) {
    int column = blockIdx.x * TILE + threadIdx.x; // neighbouring work-items touch neighbouring pixels
    int row = blockIdx.y * TILE + threadIdx.y;
    out[row * WIDTH + column] = 2 * in[row * WIDTH + column];
}

int main() {
    std::vector<float> image = small_numbers<float>(WIDTH * HEIGHT, 1), expected;
    for (float pixel : image) expected.push_back(2 * pixel);

    DeviceArray<float> in(image), out(image.size());
    brighten<<<dim3(WIDTH / TILE, HEIGHT / TILE), dim3(TILE, TILE)>>>(in.data, out.data);
    return verify("brighten", out.read(), expected);
}
