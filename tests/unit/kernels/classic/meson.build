classic_cases_dep = declare_dependency(
  link_with: static_library('classic-cases', 'reference.c', 'cases.c', 'inputs.c', include_directories: private_includes))

foreach direction : ['decode', 'encode']
  test('classic-cpu-' + direction, executable('classic-cpu-' + direction, 'cpu_' + direction + '.c',
    dependencies: [classic_cases_dep, host_test_dep]), suite: 'cpu')

  foreach name, dep : device_variants
    program = 'classic-' + direction + '-' + name
    test(program, executable(program, 'cuda_' + direction + '.c', dependencies: [classic_cases_dep, dep]), suite: name)
  endforeach
endforeach

test('classic-cpu-lanes', executable('classic-cpu-lanes', 'cpu_lanes.c',
  dependencies: [classic_cases_dep, host_test_dep]), suite: 'cpu')
