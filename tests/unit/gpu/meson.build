foreach name : ['engine', 'known']
  test('gpu_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [gpu_dep, engine_check_dep, cmocka_dep]),
    suite: 'unit',
    timeout: 600)
endforeach

if get_option('simulated_gpu')
  test('gpu_simulator',
    executable('test_simulator', 'test_simulator.c', 'sample_kernels.cpp',
      cpp_args: simulated_kernel_arguments,
      dependencies: [simulated_runtime_dep, stats_dep, cmocka_dep]),
    suite: 'unit')
endif
