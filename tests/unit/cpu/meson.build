engine_check_dep = declare_dependency(
  link_with: static_library('engine_check',
    'check_beam.c', 'check_case.c', 'check_spots.c', 'check_totals.c', 'engine_check.c', 'expected.c',
    'known_cases.c', 'random_case.c', 'random_frame.c', 'random_settings.c', 'recording_check.c',
    dependencies: [stats_dep, threads_dep, cmocka_dep]),
  dependencies: [stats_dep, threads_dep])

foreach name : ['groups', 'known', 'long_sums', 'outline', 'random']
  test('cpu_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [engine_check_dep, cpu_dep, cmocka_dep]),
    suite: 'unit',
    timeout: 600)
endforeach
