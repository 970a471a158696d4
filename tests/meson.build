cmocka_dep = dependency('cmocka')

subdir('unit')
subdir('e2e')
subdir('health')
if gstreamer_dep.found()
  subdir('gstreamer')
endif
if import('fs').exists('capture/meson.build')
  subdir('capture')
endif
subdir('fuzz')
subdir('bench')
subdir('soak')
