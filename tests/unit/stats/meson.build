test('plan', executable('test_plan', 'test_plan.c', dependencies: [stats_dep, cmocka_dep]), suite: 'unit')
