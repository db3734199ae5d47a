// Arguments: a code object, and the kernels of it to launch.
#include <hip/hip_runtime.h>

int main(int count, char **words) {
    hipModule_t module;
    int *out;
    if (hipModuleLoad(&module, words[1]) || hipMalloc(&out, 256 * sizeof *out)) return 1;
    for (int word = 2; word < count; word++) {
        hipFunction_t kernel;
        void *arguments[] = {&out};
        if (hipModuleGetFunction(&kernel, module, words[word]) ||
            hipModuleLaunchKernel(kernel, 64, 1, 1, 256, 1, 1, 0, nullptr, arguments, nullptr))
            return 1;
    }
    return hipDeviceSynchronize();
}
