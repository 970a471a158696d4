foreach name : ['budget', 'predictor']
  test(name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [daemon_dep, cmocka_dep]),
    suite: 'unit')
endforeach
