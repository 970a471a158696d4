# The service and its template for each GPU come from the same two files, so they are hardened alike.
gpu_socket = '/run/framestat/gpu%i.sock'
unit_variants = {
  'framestat': {
    'description': '',
    'socket_unit': 'framestat.socket',
    'socket': '/run/framestat/framestat.sock',
    'flags': '',
    'state': 'framestat',
  },
  'framestat@': {
    'description': ' on GPU %i',
    'socket_unit': 'framestat@%i.socket',
    'socket': gpu_socket,
    'flags': ' --backend cuda --device %i --socket ' + gpu_socket,
    'state': 'framestat-gpu%i',
  },
}
installed_paths = {
  'daemon': get_option('prefix') / get_option('bindir') / 'framestatd',
  'config': get_option('prefix') / get_option('sysconfdir') / 'framestat/framestat.json',
}
foreach name, variant : unit_variants
  foreach kind : ['service', 'socket']
    configure_file(input: kind + '.in', output: name + '.' + kind, configuration: variant + installed_paths,
      install_dir: 'lib/systemd/system')
  endforeach
endforeach

install_data('framestat-devices.service', install_dir: 'lib/systemd/system')
install_data('sysusers.conf', rename: 'framestat.conf', install_dir: 'lib/sysusers.d')
install_data('tmpfiles.conf', rename: 'framestat.conf', install_dir: 'lib/tmpfiles.d')

if aravis_dep.found()
  capture_paths = {
    'capture': get_option('prefix') / get_option('bindir') / 'framestat-capture',
    'cameras': get_option('prefix') / get_option('sysconfdir') / 'framestat/cameras.json',
  }
  configure_file(input: 'capture.service.in', output: 'framestat-capture.service', configuration: capture_paths,
    install_dir: 'lib/systemd/system')
  configure_file(input: 'capture-tmpfiles.conf.in', output: 'framestat-capture.conf', configuration: capture_paths,
    install_dir: 'lib/tmpfiles.d')
  install_data('capture-sysusers.conf', rename: 'framestat-capture.conf', install_dir: 'lib/sysusers.d')
endif
