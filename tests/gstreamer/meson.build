gstreamer_check_dep = dependency('gstreamer-check-1.0', include_type: 'system')

test('element',
  executable('test_element', 'test_element.c', 'rig.c',
    c_args: '-Wno-unused-parameter', # cmocka's `state`
    dependencies: [element_dep, gstreamer_check_dep, cmocka_dep]),
  args: framestatd,
  suite: 'unit', timeout: 120)

executable('bench_element', 'bench_element.c', dependencies: [element_dep, gstreamer_check_dep])
