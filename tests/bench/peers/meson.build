executable('bench_libjpeg', 'bench_libjpeg.c', dependencies: [jpeg_dep, threads_dep])
