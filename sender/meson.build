# Shared by the GStreamer element and the capture service.
sender_dep = declare_dependency(
  link_with: static_library('sender', 'connection.c', 'queue.c', 'schedule.c', 'sender.c', 'settings.c',
    'slots.c',
    include_directories: root_include,
    dependencies: [framestat_dep, cjson_dep, threads_dep],
    gnu_symbol_visibility: 'hidden'),
  include_directories: root_include,
  dependencies: [framestat_dep, cjson_dep, threads_dep])
