executable('bench_libjpeg', 'bench_libjpeg.c',
  include_directories: root_include,
  dependencies: [jpeg_dep, threads_dep])
