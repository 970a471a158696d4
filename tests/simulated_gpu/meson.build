# Stands in for nvcc and the CUDA runtime: see README.md.
if host_machine.cpu_family() != 'x86_64'
  error('the simulated GPU needs an x86-64 processor')
endif

simulated_runtime_dep = declare_dependency(
  compile_args: cuda_includes,
  link_with: static_library('simulated_gpu',
    'allocation.c', 'copies.c', 'device.c', 'fibre.c', 'memory.c', 'stream.c', 'threads.c',
    c_args: cuda_includes,
    implicit_include_directories: false,
    dependencies: [stats_dep, threads_dep]),
  dependencies: threads_dep)

simulated_kernel_arguments = [
  '-DSIMULATED_ARCH=' + (get_option('gpu_targets') + ['90'])[0],
  '-std=c++17', '-O1', '-g1', '-ffp-contract=off', '-fno-strict-aliasing', '-fno-exceptions',
  '-Wno-unknown-pragmas', '-Wno-missing-field-initializers',
  '-Wno-unused-but-set-variable', # wrongly given for one that only a generic lambda uses
]

gpu_dep = declare_dependency(
  link_with: static_library('gpu', gpu_sources,
    'kernels.cpp', 'general_kernels.cpp', 'bslz4_kernels.cpp', 'jpeg_kernels.cpp',
    cpp_args: simulated_kernel_arguments,
    implicit_include_directories: false,
    dependencies: [stats_dep, simulated_runtime_dep]),
  dependencies: [stats_dep, simulated_runtime_dep.partial_dependency(links: true)])
