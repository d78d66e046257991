test('cpu-lines', executable('test-cpu-lines', 'lines.c', dependencies: host_test_dep),
  suite: 'cpu')
test('cpu-backend', executable('test-cpu-backend', 'backend.c', 'picture.c', 'reference.c', dependencies: host_test_dep),
  suite: 'cpu')

test('cpu-lanes', executable('cpu-lanes', 'lanes.c', picture_helpers, dependencies: host_test_dep), suite: 'cpu')
test('cpu-render', executable('test-cpu-render', 'render.c', dependencies: host_test_dep),
  suite: 'cpu')
