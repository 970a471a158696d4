cmocka_dep = dependency('cmocka')

subdir('unit')
subdir('e2e')
subdir('health')
if import('fs').exists('capture/meson.build')
  subdir('capture')
endif
subdir('fuzz')
subdir('bench')
subdir('soak')
