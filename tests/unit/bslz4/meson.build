chunks_dep = declare_dependency(
  link_with: static_library('chunks', 'chunks.c', 'warp_lz4.c', dependencies: [stats_dep, lz4_dep]),
  dependencies: bslz4_dep)

foreach name : ['host', 'warp_lz4']
  test('bslz4_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name),
      c_args: '-Wno-unused-parameter', # cmocka's `state`
      dependencies: [chunks_dep, cmocka_dep]),
    suite: 'unit',
    timeout: 120)
endforeach
