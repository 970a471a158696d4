project('framestat', 'c',
  version: '1.1.0',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=release'])

cc = meson.get_compiler('c')
if cc.sizeof('void *') != 8 or host_machine.endian() != 'little'
  error('framestat needs a 64-bit little-endian processor, such as x86-64 or AArch64')
endif
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DFS_VERSION="@0@"'.format(meson.project_version()),
  # Fused multiply-adds round differently, and both back ends must agree.
  '-ffp-contract=off',
  language: 'c')

if get_option('simulated_gpu')
  add_languages('cpp', native: false)
  # Here, because the linker refuses a script that several dependencies repeat.
  add_project_link_arguments('-Wl,-T,' + meson.current_source_dir() / 'tests/simulated_gpu/shared_memory.ld',
    language: 'cpp')
endif

root_include = include_directories('.')
math_dep = cc.find_library('m')
threads_dep = dependency('threads')
cjson_dep = dependency('libcjson', include_type: 'system')

subdir('stats')
subdir('cpu')
subdir('gpu')
if get_option('simulated_gpu')
  subdir('tests/simulated_gpu')
endif
subdir('decode')
subdir('health')
subdir('protocol')
subdir('config')
subdir('daemon')
subdir('client')
subdir('sender')
subdir('gstreamer')
subdir('capture')
subdir('systemd')
subdir('monitoring')
subdir('docs')
if get_option('tests')
  subdir('tests')
endif
