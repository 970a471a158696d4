cmocka_dep = dependency('cmocka')

subdir('unit')
subdir('e2e')
subdir('health')
subdir('fuzz')
subdir('bench')
subdir('soak')
