if not aravis_dep.found()
  subdir_done()
endif

test('capture', executable('test_capture', 'test_capture.c', dependencies: [capture_dep, cmocka_dep]))

# GStreamer's own scanner loads it too, so it can't use a sanitizer.
shared_module('gsthanging', 'hanging.c', dependencies: gstreamer_dep, override_options: ['b_sanitize=none'])
