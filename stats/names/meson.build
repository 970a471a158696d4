format_name_sources = files('unsupported.c',
  'own.c', 'v4l2.c', 'libcamera.c', 'genicam.c', 'ros.c', 'ffmpeg.c', 'gstreamer.c')
