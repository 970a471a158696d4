engine_check_dep = declare_dependency(
  link_with: static_library('engine_check', 'engine_check.c', 'check_totals.c', 'random_case.c',
    dependencies: cpu_dep),
  dependencies: cpu_dep)

foreach name : ['known', 'random']
  test('cpu_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name),
      dependencies: [engine_check_dep, cmocka_dep, threads_dep]),
    suite: 'unit',
    timeout: 600)
endforeach
