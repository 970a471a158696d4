daemon_dependencies = [
  config_dep, protocol_dep, cpu_dep, gpu_dep, decode_dep, stats_dep, threads_dep,
  dependency('libuv'), dependency('libsystemd'),
]

daemon_sources = files(
  'base/log.c', 'base/runner.c', 'base/thread_pool.c', 'base/wakeup.c',
  'memory/attachments.c', 'memory/budget.c', 'memory/outputs.c', 'memory/pool.c',
  'state/folder.c',
  'reference/files.c', 'reference/recording.c', 'reference/store.c', 'reference/table.c',
  'registry/alarms.c', 'registry/audience.c', 'registry/changes.c', 'registry/files.c', 'registry/named_stream.c',
  'registry/registry.c', 'registry/replay.c', 'registry/shared_settings.c', 'registry/snapshot.c',
  'registry/watchers.c',
  'stream/history.c', 'stream/judging.c', 'stream/recorder.c', 'stream/shared_plan.c', 'stream/stream.c',
  'stream/taps.c',
  'batch/admission.c', 'batch/decoding.c', 'batch/hang_detector.c', 'batch/job.c',
  'batch/measure.c', 'batch/pipeline.c',
  'net/acceptor.c', 'net/commands.c', 'net/connection.c', 'net/control.c', 'net/descriptors.c',
  'net/feed.c', 'net/listeners.c', 'net/loop.c',
  'net/reader.c', 'net/receiver.c', 'net/reference_commands.c', 'net/reply_queue.c', 'net/server.c',
  'net/session.c', 'net/timeouts.c', 'net/writer.c',
  'backend.c', 'service.c',
)

daemon_dep = declare_dependency(
  link_with: static_library('daemon', daemon_sources,
    implicit_include_directories: false,
    dependencies: daemon_dependencies),
  dependencies: daemon_dependencies)

daemon_main = files('main.c')
framestatd = executable('framestatd', daemon_main, dependencies: daemon_dep, install: not get_option('simulated_gpu'))
