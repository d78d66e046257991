test('plan-steps', executable('steps', 'steps.c', dependencies: host_test_dep), suite: 'cpu')
test('plan-early-stop', executable('plan-early-stop', 'early_stop.c', dependencies: host_test_dep), suite: 'cpu')
