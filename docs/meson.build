install_man('framestat.1', 'framestatd.8')
