test('plan-steps', executable('steps', 'steps.c', dependencies: host_test_dep), suite: 'cpu')
