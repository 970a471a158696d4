foreach name : ['engine', 'known']
  test('gpu_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [gpu_dep, engine_check_dep, cmocka_dep]),
    suite: 'unit',
    timeout: 600)
endforeach

jpeg_model_dep = declare_dependency(
  link_with: static_library('jpeg_model', 'jpeg_model.c', 'random_jpeg.c', dependencies: [gpu_dep, decode_dep]),
  dependencies: [gpu_dep, decode_dep])

decoding_tests = {}
foreach name : ['decoding', 'jpeg_model']
  decoding_tests += {name: executable('test_' + name, 'test_@0@.c'.format(name),
    c_args: '-Wno-unused-parameter', # cmocka's `state`
    dependencies: [jpeg_model_dep, chunks_dep, cmocka_dep])}
  test('gpu_' + name, decoding_tests[name], suite: 'unit', timeout: 600)
endforeach
# libjpeg-turbo's plain IDCT overflows in other ways than its vector ones.
test('gpu_jpeg_model_plain', decoding_tests['jpeg_model'], env: ['JSIMD_FORCENONE=1'], suite: 'unit', timeout: 600)

if get_option('simulated_gpu')
  test('gpu_simulator',
    executable('test_simulator', 'test_simulator.c', 'sample_kernels.cpp',
      cpp_args: simulated_kernel_arguments,
      dependencies: [simulated_runtime_dep, stats_dep, cmocka_dep]),
    suite: 'unit')
endif
