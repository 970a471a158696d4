# The daemon, with an engine that the tests can make fail or wait.
executable('framestatd-faulty', daemon_main, 'faulty_backend.c', 'stand_in_decoder.c',
  dependencies: daemon_dep,
  link_args: '-Wl,--wrap=fs_backend_open')

# Preloaded ahead of any sanitizer's library, so it can't use one.
shared_library('failing_calls', 'failing_calls.c',
  c_args: ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE'], # both rename the calls that it defines
  dependencies: [threads_dep, cc.find_library('dl')],
  override_options: ['b_sanitize=none'])
