support_dep = declare_dependency(
  link_with: static_library('test-support', 'random.c', 'runner.c',
    include_directories: private_includes, dependencies: check_dep),
  include_directories: private_includes,
  dependencies: check_dep)

# For tests that need no GPU, real or not.
host_test_dep = declare_dependency(
  link_whole: static_library('test-main', 'main.c', dependencies: support_dep),
  dependencies: [support_dep, internal_dep])

# Built once for each back end.
picture_helpers = files('pictures.c', 'targets.c')
