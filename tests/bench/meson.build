subdir('cpu')
subdir('gpu')
subdir('socket')
