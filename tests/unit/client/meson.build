test('library',
  executable('test_library', 'test_library.c',
    c_args: '-Wno-unused-parameter', # cmocka's `state`
    dependencies: [framestat_dep, cmocka_dep, threads_dep]),
  suite: 'unit', timeout: 120)

test('latency',
  executable('test_latency', 'test_latency.c', latency_source,
    c_args: '-Wno-unused-parameter',
    dependencies: [stats_dep, cmocka_dep]),
  suite: 'unit')

# The end-to-end tests run these.
executable('header_fields', 'header_fields.c', dependencies: framestat_dep)
executable('chunk_arrays', 'chunk_arrays.c', dependencies: framestat_dep)
executable('capture', example_source, dependencies: framestat_dep)
