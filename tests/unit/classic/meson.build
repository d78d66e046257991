classic_cases_dep = declare_dependency(
  link_with: static_library('classic-cases', 'reference.c', 'cases.c', include_directories: private_includes))

test('classic-cpu-decode', executable('classic-cpu-decode', 'cpu_decode.c',
  dependencies: [classic_cases_dep, host_test_dep]), suite: 'unit')

foreach name, dep : device_variants
  test('classic-decode-' + name, executable('classic-decode-' + name, 'cuda_decode.c',
    dependencies: [classic_cases_dep, dep]), suite: 'unit')
endforeach
