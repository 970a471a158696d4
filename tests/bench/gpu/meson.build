if not have_cuda
  subdir_done()
endif

ceiling_kernels = custom_target('ceiling_kernels',
  input: 'ceilings.cu', output: 'ceilings.o', depfile: 'ceilings.d', command: nvcc_command)

# NPP is a peer. Static, because a bundle can't carry its shared libraries.
npp_dirs = cuda_library_dirs
npp_arguments = []
if get_option('npp') != ''
  npp_dirs = get_option('npp') / 'lib'
  npp_arguments += '-isystem' + get_option('npp') / 'include'
endif
npp_deps = []
foreach name : ['nppif_static', 'nppc_static', 'culibos']
  npp_deps += cc.find_library(name, dirs: [npp_dirs, cuda_library_dirs], static: true, required: false)
endforeach
if npp_deps[0].found()
  npp_arguments += '-DHAVE_NPP'
  npp_deps += cc.find_library('stdc++')
endif

executable('bench_gpu', 'main.c', 'kernels.c', 'link.c', 'decoders.c', ceiling_kernels,
  c_args: npp_arguments,
  dependencies: [npp_deps, gpu_dep, cuda_runtime_dep, protocol_dep])
