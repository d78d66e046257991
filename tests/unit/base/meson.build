test('foundations', executable('foundations', 'foundations.c', dependencies: host_test_dep), suite: 'cpu')
test('cgroup', executable('cgroup', 'cgroup.c', dependencies: host_test_dep), suite: 'cpu')
