capture = get_option('capture').require(gstreamer_dep.found(), error_message: 'it needs the GStreamer element')
aravis_dep = dependency('aravis-0.8', version: '>=0.8.25', required: capture, include_type: 'system')
if not aravis_dep.found()
  subdir_done()
endif

capture_dependencies = [config_dep, sender_dep, element_dep, gstreamer_dep, aravis_dep, threads_dep,
  dependency('gio-2.0', include_type: 'system'), dependency('libsystemd')]
capture_dep = declare_dependency(
  link_with: static_library('capture',
    'attempt.c', 'camera.c', 'cameras_file.c', 'device.c', 'features.c', 'genicam.c', 'messages.c', 'outlet.c',
    'pipeline.c', 'secrets.c', 'service.c', 'url.c', '../daemon/base/log.c',
    # features.h here must not hide the system's.
    implicit_include_directories: false,
    dependencies: capture_dependencies),
  dependencies: capture_dependencies)

executable('framestat-capture', 'main.c', implicit_include_directories: false, dependencies: capture_dep,
  install: true)
install_data('cameras.json', install_dir: get_option('sysconfdir') / 'framestat', install_mode: 'rw-r-----')
