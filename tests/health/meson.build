test('scene',
  executable('test_scene', 'test_scene.c',
    c_args: '-Wno-unused-parameter', # cmocka's `state`
    dependencies: [health_dep, cpu_dep, cmocka_dep]),
  suite: 'unit')
