test('api-metadata', executable('metadata', 'metadata.c', 'pictures.c', 'targets.c', dependencies: host_test_dep))

api_tests = ['batch', 'contract', 'rate', 'round_trip', 'selection', 'transform']

foreach variant, dep : device_variants + {'cpu': host_test_dep}
  flags = variant == 'cpu' ? [] : ['-DTEST_CUDA']
  helpers = static_library('api-test-' + variant, 'pictures.c', 'targets.c',
    c_args: flags,
    dependencies: dep.partial_dependency(compile_args: true, includes: true))
  foreach name : api_tests
    test('api-@0@-@1@'.format(name, variant),
      executable('@0@-@1@'.format(name, variant), name + '.c', c_args: flags, link_with: helpers, dependencies: dep),
      suite: variant,
      timeout: 600)
  endforeach
endforeach
