daemon_rig = static_library('daemon_rig', 'rig.c', dependencies: [daemon_dep, cmocka_dep])

foreach name : ['budget', 'commands', 'hang_detector', 'history', 'reader', 'receiver', 'recording',
                'reply_queue', 'thread_pool', 'timeouts', 'watchers', 'writer']
  test(name,
    executable('test_' + name, 'test_@0@.c'.format(name),
      link_with: daemon_rig, dependencies: [daemon_dep, cmocka_dep]),
    suite: 'unit')
endforeach
