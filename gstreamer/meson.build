gstreamer_dep = dependency('gstreamer-video-1.0', version: '>=1.20', required: get_option('gstreamer'),
  include_type: 'system')
if not gstreamer_dep.found()
  subdir_done()
endif
