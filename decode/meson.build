subdir('bslz4')
subdir('markers')

jpeg_dep = dependency('libjpeg', include_type: 'system')
decode_sources = files('jpeg.c', 'probe.c')

decode_dep = declare_dependency(
  link_with: static_library('decode', decode_sources, dependencies: [stats_dep, jpeg_dep]),
  dependencies: [stats_dep, jpeg_dep, bslz4_dep, markers_dep])
