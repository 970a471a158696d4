lz4_dep = dependency('liblz4', include_type: 'system')

unshufflers = []
if host_machine.cpu_family() == 'x86_64'
  unshufflers += static_library('unshuffle_avx2', 'unshuffle.c',
    c_args: ['-mavx2', '-DFS_AVX2'],
    dependencies: stats_dep)
endif

bslz4_dep = declare_dependency(
  link_with: static_library('bslz4', 'bslz4.c', 'unshuffle.c',
    link_with: unshufflers,
    dependencies: [stats_dep, lz4_dep]),
  dependencies: [stats_dep, lz4_dep])
