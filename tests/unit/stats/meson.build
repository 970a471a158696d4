test('plan', executable('test_plan', 'test_plan.c', dependencies: [stats_dep, cmocka_dep]), suite: 'unit')
test('cost',
  executable('test_cost', 'test_cost.c',
    c_args: '-Wno-unused-parameter', # cmocka's `state`
    dependencies: [cpu_dep, gpu_dep, protocol_dep, cmocka_dep]),
  suite: 'unit')
