gpu_sources = files(
  'cost.c', 'decoding.c', 'engine.c', 'general.c', 'lane.c', 'launch.c', 'link.c', 'program.c', 'references.c',
  'scratch.c', 'tiling.c', 'uploads.c', 'bslz4/codec.c', 'jpeg/codec.c', 'jpeg/header.c',
)

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc',
  required: get_option('simulated_gpu') ? true : get_option('cuda'))
have_cuda = false
if nvcc.found() and not get_option('simulated_gpu')
  nvcc_version = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
  have_cuda = get_option('cuda').require(nvcc_version.version_compare('>=12.0'),
    error_message: 'the CUDA back end needs CUDA 12 or later').allowed()
endif
summary('CUDA back end', have_cuda, bool_yn: true)

if not have_cuda and not get_option('simulated_gpu')
  gpu_dep = declare_dependency(
    link_with: static_library('gpu', 'absent.c', 'cost.c', 'general.c', 'uploads.c', 'jpeg/header.c',
      dependencies: stats_dep),
    dependencies: stats_dep)
  subdir_done()
endif

# nvcc knows where its toolkit is, in NVIDIA's layout, Debian's and conda's alike.
cuda_includes = []
cuda_library_dirs = []
foreach word : run_command(nvcc, '--dryrun', '-x', 'cu', '/dev/null', check: true).stderr().replace('"', ' ').split()
  if word.startswith('-I') and ('-isystem' + word.substring(2)) not in cuda_includes
    cuda_includes += '-isystem' + word.substring(2)
  elif word.startswith('-L/') and not word.endswith('/stubs')
    cuda_library_dirs += word.substring(2)
  endif
endforeach

if get_option('simulated_gpu')
  subdir_done() # tests/simulated_gpu builds the same sources
endif

# The static runtime lets one program start with or without a driver.
cuda_runtime_dep = declare_dependency(
  compile_args: cuda_includes,
  dependencies: [
    cc.find_library('cudart_static', dirs: cuda_library_dirs, static: true),
    cc.find_library('dl'), cc.find_library('rt'), threads_dep,
  ])

# Machine code for each generation from Pascal on. A generation's later cards run it too, except Jetsons.
gpu_targets = get_option('gpu_targets')
if gpu_targets.length() == 0
  supported = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  jetsons = ['87', '110']
  foreach target : ['60', '61', '70', '75', '80', '87', '90', '100', '110', '120']
    if 'sm_' + target in supported and (target not in jetsons or host_machine.cpu_family() == 'aarch64')
      gpu_targets += target
    endif
  endforeach
endif
nvcc_arguments = [
  '-std=c++17', '-O3', '-lineinfo', '-fmad=false', '-Wno-deprecated-gpu-targets',
  '-Xcompiler=-fPIC,-fno-exceptions,-fno-threadsafe-statics', '-I' + meson.project_source_root(),
]
foreach target : gpu_targets
  nvcc_arguments += '-gencode=arch=compute_@0@,code=sm_@0@'.format(target)
  # The driver compiles PTX for any other card: the oldest suits them all, and the newest is best for new ones.
  if target in [gpu_targets[0], gpu_targets[-1]]
    nvcc_arguments += '-gencode=arch=compute_@0@,code=compute_@0@'.format(target)
  endif
endforeach

# Meson's own CUDA language misses changes to headers.
nvcc_command = [nvcc, nvcc_arguments, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@']
gpu_kernels = []
foreach name, source : {
  'kernels': 'kernels.cu',
  'general_kernels': 'general/kernels.cu',
  'bslz4_kernels': 'bslz4/kernels.cu',
  'jpeg_kernels': 'jpeg/kernels.cu',
}
  gpu_kernels += custom_target(name, input: source, output: name + '.o', depfile: name + '.d', command: nvcc_command)
endforeach

gpu_dep = declare_dependency(
  link_with: static_library('gpu', gpu_sources, gpu_kernels,
    dependencies: [stats_dep, cuda_runtime_dep]),
  dependencies: [stats_dep, cuda_runtime_dep.partial_dependency(link_args: true, links: true)])
