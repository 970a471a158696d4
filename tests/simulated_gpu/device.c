/* The runtime's calls that describe the one device, and that launch kernels on it. */
#include "gpu/tasks.h"
#include "tests/simulated_gpu/fault.h"
#include "tests/simulated_gpu/stream.h"
#include "tests/simulated_gpu/threads.h"

#define LOWEST_PRIORITY 0
#define HIGHEST_PRIORITY (-5)

struct launch {
    struct fs_sim_grid grid;
    void (*kernel)(struct fs_gpu_launch argument);
    struct fs_gpu_launch argument;
};

const char *cudaGetErrorString(cudaError_t error)
{
    switch ((int)error) {
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorNoDevice:
        return "no CUDA-capable device is detected";
    case cudaErrorInvalidConfiguration:
        return "invalid configuration argument";
    case cudaErrorInvalidPitchValue:
        return "invalid pitch argument";
    default:
        return "the simulated GPU refuses this call";
    }
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    *driverVersion = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    *count = !visible || *visible == '0';
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device)
{
    return device ? cudaErrorInvalidDevice : cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    return flags & ~cudaDeviceMask ? cudaErrorInvalidValue : cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    *prop = (struct cudaDeviceProp){.name = "simulated GPU"};
    return cudaSetDevice(device);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device)
{
    FS_SIM_REQUIRE(attr == cudaDevAttrMemoryPoolsSupported, "device attribute %d isn't simulated", attr);
    *value = 1;
    return cudaSetDevice(device);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    *leastPriority = LOWEST_PRIORITY;
    *greatestPriority = HIGHEST_PRIORITY;
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func)
{
    *attr = (struct cudaFuncAttributes){0};
    return func ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}

static void call_kernel(const void *context)
{
    const struct launch *launch = context;
    launch->kernel(launch->argument);
}

static void run_launch(void *argument)
{
    fs_sim_run_grid(&((struct launch *)argument)->grid);
}

/* The kernel's type is lost by now, so this relies on all of them having the same one. */
cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args, size_t sharedMem,
                             cudaStream_t stream)
{
    FS_SIM_REQUIRE(!sharedMem, "dynamic shared memory isn't simulated");
    uint64_t blocks = (uint64_t)gridDim.x * gridDim.y * gridDim.z;
    uint64_t threads = (uint64_t)blockDim.x * blockDim.y * blockDim.z;
    if (!func)
        return cudaErrorInvalidDeviceFunction;
    if (!blocks || blocks > INT32_MAX || gridDim.y > UINT16_MAX || gridDim.z > UINT16_MAX || !threads ||
        threads > FS_SIM_MOST_THREADS)
        return cudaErrorInvalidConfiguration;
    struct launch *launch = fs_sim_operation(run_launch, sizeof *launch);
    *launch =
        (struct launch){{gridDim, blockDim, call_kernel, launch}, func, *(struct fs_gpu_launch *)args[0]};
    return fs_sim_enqueue(stream, launch);
}
