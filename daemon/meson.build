daemon_dependencies = [
  config_dep, protocol_dep, cpu_dep, gpu_dep, decode_dep, stats_dep, threads_dep,
  dependency('libuv'), dependency('libsystemd'),
]

daemon_dep = declare_dependency(
  link_with: static_library('daemon',
    'acceptor.c', 'admission.c', 'backend.c', 'budget.c', 'buffers.c', 'commands.c', 'connection.c',
    'descriptors.c', 'input.c', 'intake.c', 'job.c', 'log.c', 'loop.c', 'mailbox.c', 'order.c', 'output.c',
    'pipeline.c', 'pool.c', 'recipe.c', 'server.c', 'service.c', 'sockets.c', 'stage.c', 'stall.c', 'streams.c',
    'cadence.c', 'vigil.c', 'watchers.c',
    implicit_include_directories: false,
    dependencies: daemon_dependencies),
  dependencies: daemon_dependencies)

daemon_main = files('main.c')
framestatd = executable('framestatd', daemon_main, dependencies: daemon_dep, install: true)
