test('gpu_engine',
  executable('test_engine', 'test_engine.c', dependencies: [gpu_dep, engine_check_dep, cmocka_dep]),
  suite: 'unit',
  timeout: 600)
