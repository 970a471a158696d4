cmocka_dep = dependency('cmocka')

subdir('unit')
subdir('e2e')
subdir('health')
if gstreamer_dep.found()
  subdir('gstreamer')
endif
subdir('capture')
subdir('fuzz')
subdir('bench')
subdir('soak')
