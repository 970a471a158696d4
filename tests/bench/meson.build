subdir('cpu')
subdir('gpu')
subdir('socket')
subdir('peers')
