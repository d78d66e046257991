test('foundations', executable('foundations', 'foundations.c', dependencies: host_test_dep), suite: 'cpu')
