executable('bench_libjpeg', 'bench_libjpeg.c',
  include_directories: root_include,
  dependencies: [jpeg_dep, threads_dep])

if not have_cuda
  subdir_done()
endif

nvjpeg = get_option('nvjpeg')
nvjpeg_dep = cc.find_library('nvjpeg', dirs: nvjpeg == '' ? cuda_library_dirs : nvjpeg / 'lib', required: nvjpeg != '')
if nvjpeg_dep.found()
  executable('bench_nvjpeg', 'bench_nvjpeg.c',
    c_args: nvjpeg == '' ? [] : ['-idirafter', nvjpeg / 'include'],
    include_directories: root_include,
    dependencies: [nvjpeg_dep, cuda_runtime_dep])
endif
