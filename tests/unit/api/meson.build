common_tests = ['batch', 'contract', 'damage', 'meaning', 'rate', 'round_trip', 'selection', 'transform']
own_tests = {'cpu': ['exhaustion', 'hosts', 'metadata'], 'simt': ['exhaustion'], 'gpu': []}
long_programs = ['batch-simt', 'rate-simt']

wrapped_allocator = []
foreach function : ['malloc', 'calloc', 'realloc', 'posix_memalign', 'strdup', 'free']
  wrapped_allocator += '-Wl,--wrap=' + function
endforeach

foreach variant, dep : device_variants + {'cpu': host_test_dep}
  flags = variant == 'cpu' ? [] : ['-DTEST_CUDA']
  helpers = static_library('api-test-' + variant, 'pictures.c', 'targets.c',
    c_args: flags,
    dependencies: dep.partial_dependency(compile_args: true, includes: true))
  foreach name : common_tests + own_tests[variant]
    program = '@0@-@1@'.format(name, variant)
    test('api-' + program,
      executable(program, name + '.c',
        c_args: flags,
        link_args: program == 'exhaustion-cpu' ? wrapped_allocator : [],
        link_with: helpers,
        dependencies: dep),
      suite: [variant] + (program in long_programs ? ['long'] : []))
  endforeach
endforeach
