# The daemon, with an engine that the tests can make fail or wait.
executable('framestatd-faulty', daemon_main, 'faulty_backend.c',
  dependencies: daemon_dep,
  link_args: '-Wl,--wrap=fs_backend_open')
